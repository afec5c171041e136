package main

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// forwardAndBackward times a model of one input with the gradients of that and of its parameters, and reports the run's arena.
func forwardAndBackward(b *testing.B, shape []int, model func(g *graph.Graph, x *graph.Node) *graph.Node) {
	g := graph.New()
	x := g.Leaf(graph.Input, "x", graph.Normal(1), tensor.Float32, shape...)
	y := model(g, x)
	require.NoError(b, g.Err())
	seed := g.Leaf(graph.Input, "seed", graph.Normal(1), tensor.Float32, y.Shape()...)
	fetch, err := autodiff.VJP([]*graph.Node{y}, []*graph.Node{seed}, append(g.Params(), x))
	require.NoError(b, err)
	fetch = append(fetch, y)

	m, err := exec.New(g)
	require.NoError(b, err)
	defer func() { require.NoError(b, m.Close()) }()
	stage := m.Stage() // It keeps the results' memory from run to run.
	defer func() { require.NoError(b, stage.Close()) }()
	step := func() {
		_, err := stage.Run(context.Background(), nil, fetch...)
		require.NoError(b, err)
	}
	step()
	for b.Loop() {
		step()
	}
	placement, err := m.Placement(nil, fetch...)
	require.NoError(b, err)
	b.ReportMetric(float64(placement.Arenas["cpu"])/1e6, "arena-MB")
	b.ReportMetric(float64(len(placement.Partitions[0].Ops)), "kernels")
}

// A linear layer on any number of axes should take the time and the memory of its flattened form.
func BenchmarkLinear(b *testing.B) {
	for _, shape := range [][]int{{2048, 512}, {512, 4, 512}, {2048, 1, 512}, {16, 16, 8, 512}} {
		b.Run(fmt.Sprint(shape), func(b *testing.B) {
			forwardAndBackward(b, shape, func(g *graph.Graph, x *graph.Node) *graph.Node {
				return g.Try(nodes.ReLU((&nn.Linear{Name: "linear", Out: 2048}).Apply(x)))
			})
		})
	}
}

// Ten times as many slices of one sequence should take about ten times as long.
func BenchmarkSlices(b *testing.B) {
	for _, width := range []int{1, 3} { // Slices of three steps overlap.
		for _, steps := range []int{40, 400, 4000} {
			b.Run(fmt.Sprintf("width=%d/steps=%d", width, steps), func(b *testing.B) {
				forwardAndBackward(b, []int{32, steps + width - 1, 128}, func(g *graph.Graph, x *graph.Node) *graph.Node {
					state := g.Try(nodes.Slice(x, 1, 0, width))
					for step := 1; step < steps; step++ {
						state = g.Try(nodes.Tanh(g.Try(nodes.Add(state, g.Try(nodes.Slice(x, 1, step, step+width))))))
					}
					return state
				})
			})
		}
	}
}

func BenchmarkNorms(b *testing.B) {
	// channelsLast shows a layer images that are held as convolutions leave them.
	channelsLast := func(layer nn.Layer) func(*graph.Graph, *graph.Node) *graph.Node {
		return func(g *graph.Graph, x *graph.Node) *graph.Node {
			y := g.Try(nodes.ReLU(layer.Apply(g.Try(nodes.Transpose(x, 0, 3, 1, 2)))))
			return g.Try(nodes.Transpose(y, 0, 2, 3, 1))
		}
	}
	b.Run("layer", func(b *testing.B) {
		forwardAndBackward(b, []int{32, 128, 768}, func(_ *graph.Graph, x *graph.Node) *graph.Node { return (&nn.LayerNorm{Name: "norm"}).Apply(x) })
	})
	b.Run("batch", func(b *testing.B) {
		forwardAndBackward(b, []int{16, 56, 56, 64}, channelsLast(&nn.BatchNorm{Name: "norm"}))
	})
	b.Run("batch-nchw", func(b *testing.B) {
		forwardAndBackward(b, []int{16, 64, 56, 56}, func(g *graph.Graph, x *graph.Node) *graph.Node {
			return g.Try(nodes.ReLU((&nn.BatchNorm{Name: "norm"}).Apply(x)))
		})
	})
	b.Run("group", func(b *testing.B) {
		forwardAndBackward(b, []int{16, 56, 56, 64}, channelsLast(&nn.GroupNorm{Name: "norm", Groups: 8}))
	})
}
