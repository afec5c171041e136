package cuda_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/device/cuda"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/exact"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

func whollyOnTheGPU(t *testing.T) []exec.Option {
	return []exec.Option{exec.WithDevices(cuda.OpenFirst(t)), exec.On("cuda:0"), exec.Strict()}
}

func TestConversionsAreExactOrErrors(t *testing.T) {
	options := whollyOnTheGPU(t)
	for name, c := range exact.Cases() {
		t.Run(name, func(t *testing.T) {
			_, y := c.Graph(t)
			machine, err := exec.New(y.Graph(), options...)
			require.NoError(t, err)
			defer func() { require.NoError(t, machine.Close()) }()
			var got *tensor.Dense
			results, err := machine.Run(t.Context(), nil, y)
			if err == nil {
				got = results[0]
			}
			c.Check(t, got, err)
		})
	}
}

func TestEmptyAxesNeedNoKernel(t *testing.T) {
	var x, y *graph.Node
	n := newTrainer(t, func(g *graph.Graph) *graph.Node {
		x = g.Input("x", tensor.Float32, 2, 3)
		weight := g.Try(nodes.Concat(0, g.Param("none", graph.Zeros, tensor.Float32, 0, 3), g.Param("w", graph.Fill(1), tensor.Float32, 1, 3)))
		y = g.Try(nodes.Linear(x, weight, nil))
		return g.Try(nodes.Sum(y, nodes.ReduceOptions{}))
	}, optim.Options{Rate: 0.1}, whollyOnTheGPU(t)...)
	feed := exec.Feed{x: testkit.Tensor([]float32{}, 0, 3)}

	results, err := n.machine.Run(t.Context(), feed, y, n.loss, n.step)
	require.NoError(t, err)
	require.Equal(t, tensor.Shape{0, 1}, results[0].Shape())
	require.Zero(t, results[1].Data())
	require.Equal(t, []float64{1, 1, 1}, n.weights(t))

	stage := n.machine.Stage()
	defer func() { require.NoError(t, stage.Close()) }()
	loaded, err := stage.Load(feed)
	require.NoError(t, err)
	staged, err := stage.Run(t.Context(), loaded, y)
	require.NoError(t, err)
	require.Equal(t, tensor.Shape{0, 1}, staged[0].Shape())
}
