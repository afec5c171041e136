package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// Neg and Sigmoid have no entry: apply makes them from others.
var unaryFuncs = map[ir.Unary]simd.Func{
	ir.Abs: simd.Abs, ir.Sign: simd.Sign, ir.Floor: simd.Floor, ir.Sqrt: simd.Sqrt, ir.Exp: simd.Exp,
	ir.Log: simd.Log, ir.Expm1: simd.Expm1, ir.Log1p: simd.Log1p, ir.Sin: simd.Sin, ir.Cos: simd.Cos, ir.Tanh: simd.Tanh, ir.Erf: simd.Erf,
}

var binaryFuncs = map[ir.Binary]simd.Func{
	ir.Add: simd.Add, ir.Sub: simd.Sub, ir.Mul: simd.Mul, ir.Div: simd.Div, ir.DivOrZero: simd.DivOrZero,
	ir.Pow: simd.Pow, ir.Max: simd.Max, ir.Min: simd.Min, ir.Greater: simd.Greater, ir.AtLeast: simd.AtLeast, ir.Equal: simd.Equal,
}

var hardFuncs = [ir.HardCount]simd.Func{
	ir.ReLU6: simd.ReLU6, ir.ReLU6Gradient: simd.ReLU6Gradient, ir.HardSigmoid: simd.HardSigmoid,
	ir.HardSigmoidGradient: simd.HardSigmoidGradient, ir.HardSwish: simd.HardSwish, ir.HardSwishGradient: simd.HardSwishGradient,
}

// function is an element-wise primitive as vector kernels compute it.
type function struct {
	simd.Func
	slope    float64
	composed ir.Primitive // Neg or Sigmoid, which take other kernels than Func; or nil
}

// functionOf reports false for a primitive that has no vector kernel.
func functionOf(p ir.Primitive) (f function, known bool) {
	switch p := p.(type) {
	case ir.Copy:
		return function{Func: simd.Identity}, true
	case ir.Gate:
		return function{Func: simd.Gate, slope: p.Slope}, true
	case ir.Hard:
		return function{Func: hardFuncs[p]}, true
	case ir.Binary:
		f.Func, known = binaryFuncs[p]
	case ir.Unary:
		if p == ir.Neg || p == ir.Sigmoid {
			return function{composed: p}, true
		}
		f.Func, known = unaryFuncs[p]
	}
	return f, known
}

// apply computes one block. A unary function ignores b.
func apply[T ir.Number](f *function, dst, a, b *simd.Matrix[T], rows, n int) {
	if f.composed == nil {
		simd.MapViews(f.Func, dst, a, b, rows, n, T(f.slope))
		return
	}
	one := T(1)
	units := [2]T{one, -one}
	simd.Map(simd.Mul, *dst, *a, simd.Scalar(units[1:]), rows, n, 0)
	if f.composed == ir.Sigmoid {
		simd.Apply(simd.Exp, *dst, *dst, rows, n)
		simd.Map(simd.Add, *dst, *dst, simd.Scalar(units[:]), rows, n, 0)
		simd.Map(simd.Div, *dst, simd.Scalar(units[:]), *dst, rows, n, 0)
	}
}

func cast(p ir.Cast, s signature) kernel {
	part := func(t ir.Type, data []byte, lo, hi int) ir.Tensor {
		return ir.Tensor{Type: t.Shaped(ir.Shape{hi - lo}), Data: data[lo*t.DType.Size() : hi*t.DType.Size()]}
	}
	return func(c *call) {
		c.Range(s.out.Shape.Size(), 1, func(_ *team.Scratch, lo, hi int) {
			from := part(s.in[0], c.in[0], lo, hi)
			if p.Checked {
				if err := from.CheckRange(s.out.DType); err != nil {
					panic(err)
				}
			}
			part(s.out, c.out, lo, hi).Assign(from)
		})
	}
}
