package graph_test

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/safetensors"
)

func storedPair(dtype ir.DType, first, second float64) ir.Tensor {
	return ir.TensorOf(ir.Type{DType: dtype, Shape: ir.Shape{2}}, first, second)
}

func TestLoadRefusesNumbersThatALeafCannotHold(t *testing.T) {
	load := func(into tensor.Dtype, stored ir.Tensor) (any, error) {
		g, path := graph.New(), filepath.Join(t.TempDir(), "w.safetensors")
		w := g.Leaf(graph.State, "w", graph.Zeros, into, 2)
		require.NoError(t, safetensors.File{Tensors: map[string]ir.Tensor{"w": stored}}.Write(path))
		_, err := g.Load(path)
		if err != nil {
			require.Equal(t, []float64{0, 0}, testkit.Values(t, w.Value()))
		}
		return w.Value().Data(), err
	}
	type conversion struct {
		into   tensor.Dtype
		stored ir.Tensor
	}
	for want, c := range map[string]conversion{
		"1e+300 is out of range for float32":   {tensor.Float32, storedPair(ir.Float64, 1, 1e300)},
		"-3.5e+38 is out of range for float32": {tensor.Float32, storedPair(ir.Float64, 1, -3.5e38)},
		"2147483648 is out of range for int32": {tensor.Int32, storedPair(ir.Int64, 1, 1<<31)},
		"-1 is out of range for uint8":         {tensor.Uint8, storedPair(ir.Int32, 1, -1)},
		"256 is out of range for uint8":        {tensor.Uint8, storedPair(ir.Int64, 1, 256)},
		"is float32[2], not int32[2]":          {tensor.Int32, storedPair(ir.Float32, 1, 0.5)},
		"is int64[2], not float32[2]":          {tensor.Float32, storedPair(ir.Int64, 1, 1<<24+1)},
	} {
		_, err := load(c.into, c.stored)
		require.ErrorContains(t, err, want)
	}
	for _, c := range []struct {
		conversion
		want any
	}{
		{conversion{tensor.Float32, storedPair(ir.Float64, 0.1, math.Inf(-1))}, []float32{0.1, float32(math.Inf(-1))}},
		{conversion{tensor.Float32, storedPair(ir.Float64, 1e-300, math.MaxFloat32)}, []float32{0, math.MaxFloat32}},
		{conversion{tensor.Int32, storedPair(ir.Int64, math.MinInt32, math.MaxInt32)}, []int32{math.MinInt32, math.MaxInt32}},
		{conversion{tensor.Bool, storedPair(ir.Uint8, 0, 1)}, []bool{false, true}},
		{conversion{tensor.Uint8, storedPair(ir.Bool, 0, 1)}, []uint8{0, 1}},
	} {
		got, err := load(c.into, c.stored)
		require.NoError(t, err)
		require.Equal(t, c.want, got)
	}
}

func TestRestoreWithSharedMemory(t *testing.T) {
	g := graph.New()
	a, b := g.Param("a", graph.Fill(1), tensor.Float64, 2), g.Param("b", graph.Fill(2), tensor.Float64, 2)
	restore := func(toA, toB ir.Tensor) error {
		return g.Restore(safetensors.File{Tensors: map[string]ir.Tensor{"a": toA, "b": toB}})
	}
	own := func(n *graph.Node) ir.Tensor {
		value, _, err := g.Expr(n).Value()
		require.NoError(t, err)
		return value
	}
	require.NoError(t, restore(own(b), own(a)))
	require.Equal(t, [][]float64{{2, 2}, {1, 1}}, [][]float64{own(a).Values(), own(b).Values()})

	require.NoError(t, G.Let(b, a.Value()))
	require.NoError(t, restore(storedPair(ir.Float64, 3, 4), storedPair(ir.Float64, 3, 4)))
	require.ErrorContains(t, restore(storedPair(ir.Float64, 5, 6), storedPair(ir.Float64, 7, 8)), `"a" and "b" share their memory`)
	require.Equal(t, []float64{3, 4}, own(b).Values())
}
