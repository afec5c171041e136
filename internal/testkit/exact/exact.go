// Package exact lists small graphs of integers, bools and conversions, each with its exact result or
// with the error that it must give. The tests of the CPU, of CUDA and of ONNX all run this one list.
package exact

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// Case is a function of some vectors.
type Case struct {
	Inputs  []any // Go slices
	Build   func(in []*graph.Node) (*graph.Node, error)
	Want    any    // a Go slice, of the result's element type
	Failure string // a part of the run's error, if it must fail
}

// Graph builds the case on inputs that hold its values.
func (c Case) Graph(t testing.TB) (inputs []*graph.Node, result *graph.Node) {
	g := graph.New()
	for i, elements := range c.Inputs {
		inputs = append(inputs, g.InputOf(fmt.Sprint("x", i), tensor.New(tensor.WithBacking(elements))))
	}
	require.NoError(t, g.Err())
	result, err := c.Build(inputs)
	require.NoError(t, err)
	return inputs, result
}

// Check holds the outcome of a run to the case.
func (c Case) Check(t testing.TB, got *tensor.Dense, err error) {
	if c.Failure != "" {
		require.ErrorContains(t, err, c.Failure)
		return
	}
	require.NoError(t, err)
	require.Equal(t, c.Want, got.Data())
}

// Cases returns the cases by name.
func Cases() map[string]Case {
	const yes, no = true, false
	nan, inf := math.NaN(), math.Inf(1)
	cast := func(from any, to tensor.Dtype, want any, failure string) Case {
		return Case{[]any{from}, func(in []*graph.Node) (*graph.Node, error) { return nodes.Cast(in[0], to) }, want, failure}
	}
	binary := func(f func(a, b *graph.Node) (*graph.Node, error), a, b, want any, failure string) Case {
		return Case{[]any{a, b}, func(in []*graph.Node) (*graph.Node, error) { return f(in[0], in[1]) }, want, failure}
	}
	where := func(condition, a, b, want any) Case {
		return Case{[]any{condition, a, b}, func(in []*graph.Node) (*graph.Node, error) { return nodes.Where(in[0], in[1], in[2]) }, want, ""}
	}
	p, q := []bool{yes, yes, no, no}, []bool{yes, no, yes, no}
	large, larger := []int64{1<<62 + 1, -1 << 40, 1 << 31}, []int64{1<<62 + 2, 1, 1<<32 - 1}
	return map[string]Case{
		"float32 to bool":  cast([]float32{0.5, 256, -1, 2, 0, float32(nan)}, tensor.Bool, []bool{yes, yes, yes, yes, no, yes}, ""),
		"float64 to bool":  cast([]float64{1e-300, 0}, tensor.Bool, []bool{yes, no}, ""),
		"int64 to bool":    cast([]int64{1 << 32, 0}, tensor.Bool, []bool{yes, no}, ""),
		"uint8 to bool":    cast([]uint8{2, 0}, tensor.Bool, []bool{yes, no}, ""),
		"bool to float32":  cast(q, tensor.Float32, []float32{1, 0, 1, 0}, ""),
		"float32 to uint8": cast([]float32{-0.9, 255.9, 2.5}, tensor.Uint8, []uint8{0, 255, 2}, ""),
		"float32 to int32": cast([]float32{math.MinInt32, -2.5}, tensor.Int32, []int32{math.MinInt32, -2}, ""),
		"int64 to int32":   cast([]int64{math.MinInt32, math.MaxInt32}, tensor.Int32, []int32{math.MinInt32, math.MaxInt32}, ""),
		"float64 to float32": cast(
			[]float64{math.MaxFloat32, -inf, 1e-300}, tensor.Float32, []float32{math.MaxFloat32, float32(-inf), 0}, ""),

		"256 to uint8":     cast([]float32{1, 256}, tensor.Uint8, nil, "is out of range for uint8"),
		"-1 to uint8":      cast([]int32{1, -1}, tensor.Uint8, nil, "is out of range for uint8"),
		"NaN to int32":     cast([]float64{1, nan}, tensor.Int32, nil, "is out of range for int32"),
		"2^31 to int32":    cast([]int64{1, 1 << 31}, tensor.Int32, nil, "is out of range for int32"),
		"2^63 to int64":    cast([]float32{1, 1 << 63}, tensor.Int64, nil, "is out of range for int64"),
		"1e300 to float32": cast([]float64{1, -1e300}, tensor.Float32, nil, "is out of range for float32"),

		"powers": binary(nodes.Pow, []int64{3, -2, 0, 0, -1, -1, 1, 7, math.MaxInt64}, []int64{39, 63, 0, 99, 1<<62 + 1, -4, -3, -1, 1},
			[]int64{4052555153018976267, math.MinInt64, 1, 0, -1, 1, 1, 0, math.MaxInt64}, ""),
		"powers of bytes":      binary(nodes.Pow, []uint8{3, 1}, []uint8{5, 255}, []uint8{243, 1}, ""),
		"2^63 overflows":       binary(nodes.Pow, []int64{1, 2}, []int64{1, 63}, nil, "2 to the power 63 overflows"),
		"2^(2^62) overflows":   binary(nodes.Pow, []int64{1, 2}, []int64{1, 1 << 62}, nil, "overflows"),
		"3^20 overflows int32": binary(nodes.Pow, []int32{1, 3}, []int32{1, 20}, nil, "3 to the power 20 overflows"),
		"0^-1":                 binary(nodes.Pow, []int32{1, 0}, []int32{1, -1}, nil, "divide by zero"),

		"large differences": binary(nodes.Sub, larger, large, []int64{1, 1<<40 + 1, 1<<31 - 1}, ""),
		"large quotients":   binary(nodes.Div, large, []int64{1, 3, -1}, []int64{1<<62 + 1, -1 << 40 / 3, -1 << 31}, ""),
		"large maxima":      binary(nodes.Maximum, large, larger, larger, ""),
		"large minima":      binary(nodes.Minimum, larger, large, large, ""),
		"large comparisons": binary(nodes.AtLeast, large, larger, []int64{0, 0, 0}, ""),

		"bools multiply as and": binary(nodes.Mul, p, q, []bool{yes, no, no, no}, ""),
		"bools' maximum is or":  binary(nodes.Maximum, p, q, []bool{yes, yes, yes, no}, ""),
		"bools compare":         binary(nodes.Equal, p, q, []bool{yes, no, no, yes}, ""),
		"bools add as bytes":    binary(nodes.Add, p, q, []uint8{2, 1, 1, 0}, ""),
		"bools meet integers":   binary(nodes.Mul, q, []int32{5, 6, 7, 8}, []int32{5, 0, 7, 0}, ""),
		"bools choose floats":   where([]bool{yes, no}, []float64{1, nan}, []float64{inf, 2}, []float64{1, 2}),
		"bools choose integers": where([]bool{yes, no, yes}, large, larger, []int64{large[0], larger[1], large[2]}),
		"bools choose bools":    where(p, q, p, []bool{yes, no, no, no}),
		"bools move":            {Inputs: []any{p, q}, Build: moveBools, Want: []bool{no, no, no, no, yes, yes, no, no, no, no, no, no}},
	}
}

// moveBools joins and slices two vectors of 4, makes an image of one row from that, pads it and doubles its width.
func moveBools(in []*graph.Node) (*graph.Node, error) {
	g, err := graph.Of(in...)
	if err != nil {
		return nil, err
	}
	joined := g.Try(nodes.Slice(g.Try(nodes.Concat(0, in...)), 0, 3, 6)) // This is false, true, false.
	image := g.Try(nodes.Transpose(g.Try(nodes.Reshape(joined, 1, 1, 3, 1)), 0, 1, 3, 2))
	padded := g.Try(nodes.Pad(image, [2]int{1, 2}))
	return nodes.Interpolate(padded, nodes.InterpolateOptions{Size: [2]int{1, 12}})
}
