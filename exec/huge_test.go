//go:build long

package exec_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nodes"
)

// The batch is zeros, which take no memory, and a last image of noise. Each op must give for that what it does for it alone.
func TestIndicesHoldPastTwoToThe31(t *testing.T) {
	const images, side, channels = 8200, 128, 16
	const size = side * side * channels
	testkit.Need(t, memory.Check(2*4*images*size))
	g := graph.New()
	x := g.Input("x", tensor.Float32, 1, side, side, channels)
	nchw, weight := g.Try(nodes.Transpose(x, 0, 3, 1, 2)), g.Param("w", graph.Normal(1), tensor.Float32, 2, channels, 3, 3)
	pool := nodes.PoolOptions{Kernel: [2]int{8, 8}}
	var fetch []*graph.Node
	for _, y := range []*graph.Node{
		g.Try(nodes.MaxPool2D(nchw, pool)),
		g.Try(nodes.AvgPool2D(g.Try(nodes.Abs(x)), nodes.PoolOptions{Kernel: pool.Kernel, Layout: nodes.NHWC})),
		g.Try(nodes.Interpolate(x, nodes.InterpolateOptions{Method: nodes.Bilinear, Size: [2]int{9, 9}, Layout: nodes.NHWC})),
		g.Try(nodes.Conv2D(nchw, weight, nil, nodes.ConvOptions{Stride: [2]int{8, 8}})),
		g.Try(nodes.Sum(x, nodes.ReduceOptions{Axes: []int{1, 2}})),
		g.Try(nodes.ArgMax(x, 1)),
	} {
		fetch = append(fetch, g.Try(nodes.Slice(y, 0, -1, nodes.End)))
	}
	m, err := exec.New(g)
	require.NoError(t, err)
	batch, last := make([]float32, images*size), testkit.Noise[float32](1, size)
	require.Greater(t, len(batch)-size, 1<<31)
	copy(batch[len(batch)-size:], last)
	for i, n := range fetch {
		want := run(t, m, exec.Feed{x: testkit.Tensor(last, 1, side, side, channels)}, n)[0]
		got := run(t, m, exec.Feed{x: testkit.Tensor(batch, images, side, side, channels)}, n)[0]
		testkit.Close(t, testkit.Values(t, want), testkit.Values(t, got), 1e-5, i)
		require.NoError(t, m.Close())
	}
}
