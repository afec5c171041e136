package cpu

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
)

// Other devices are held to the CPU, so a new function must get its definition here.
func TestEveryFunctionMeetsItsDefinition(t *testing.T) {
	oneIf := func(condition bool) float64 { return map[bool]float64{true: 1}[condition] }
	unaries := map[ir.Unary]func(float64) float64{
		ir.Neg: func(x float64) float64 { return -x }, ir.Abs: math.Abs, ir.Floor: math.Floor, ir.Sqrt: math.Sqrt,
		ir.Exp: math.Exp, ir.Log: math.Log, ir.Expm1: math.Expm1, ir.Log1p: math.Log1p, ir.Sin: math.Sin, ir.Cos: math.Cos,
		ir.Tanh: math.Tanh, ir.Erf: math.Erf,
		ir.Sign:    func(x float64) float64 { return oneIf(x > 0) - oneIf(x < 0) },
		ir.Sigmoid: func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	}
	binaries := map[ir.Binary]func(a, b float64) float64{
		ir.Add: func(a, b float64) float64 { return a + b }, ir.Sub: func(a, b float64) float64 { return a - b },
		ir.Mul: func(a, b float64) float64 { return a * b }, ir.Div: func(a, b float64) float64 { return a / b },
		ir.Pow: math.Pow, ir.Max: math.Max, ir.Min: math.Min,
		ir.DivOrZero: func(a, b float64) float64 { return a / (b + oneIf(b == 0)) * oneIf(b != 0) },
		ir.Greater:   func(a, b float64) float64 { return oneIf(a > b) },
		ir.AtLeast:   func(a, b float64) float64 { return oneIf(a >= b) },
		ir.Equal:     func(a, b float64) float64 { return oneIf(a == b) },
	}
	a, b := []float64{-0.75, 0.25, 1.5, 3}, []float64{2, 0.25, 0, -1}
	check := func(p ir.Primitive, define func(i int) float64, operands ...[]float64) {
		for _, dtype := range []ir.DType{ir.Float32, ir.Float64} {
			vector := ir.Type{DType: dtype, Shape: ir.Shape{len(a)}}
			var tensors []ir.Tensor
			for _, values := range operands {
				tensors = append(tensors, ir.TensorOf(vector, values...))
			}
			got, err := Evaluate(p, vector, tensors...)
			require.NoError(t, err)
			testkit.Close(t, []float64{define(0), define(1), define(2), define(3)}, got.Values(), 1e-6, p.Name())
		}
	}
	for f := range ir.UnaryCount {
		require.Contains(t, unaries, f, f.Name())
		check(f, func(i int) float64 { return unaries[f](a[i]) }, a)
	}
	for f := range ir.BinaryCount {
		require.Contains(t, binaries, f, f.Name())
		check(f, func(i int) float64 { return binaries[f](a[i], b[i]) }, a, b)
	}
}
