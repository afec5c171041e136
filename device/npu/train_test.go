package npu_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/cudatest"
	"github.com/eddy/eddy/internal/testkit/onnxkit"
	"github.com/eddy/eddy/nn"
	. "github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

// trainSplit trains three spans on their devices, at two sizes. It returns the losses, the last weights, and the primitives by device.
func trainSplit(t *testing.T, first, second, third string) (losses, weights []float64, ran map[string][]string) {
	g := graph.New()
	x, target := g.Input("x", tensor.Float32, 2, 2, 8, 6), g.Input("target", tensor.Float32, 2, 1, 8, 6)
	conv := func(name string, out int, x *Node) *Node {
		return (&nn.Conv2D{Name: name, Out: out, Kernel: 3, Padding: 1}).Apply(x)
	}
	var y, loss *Node
	g.On(first, func() { y = g.Try(Tanh(conv("first", 4, x))) })
	g.On(second, func() {
		y = g.Try(MaxPool2D(g.Try(LeakyReLU(conv("trained", 4, y), 0.1)), PoolOptions{Kernel: [2]int{2, 2}, CeilMode: true}))
		trained := len(g.Params())
		y = g.Try(AvgPool2D(conv("frozen", 3, y), PoolOptions{Kernel: [2]int{2, 2}, Stride: [2]int{1, 1}, PadMode: PadSame}))
		require.NoError(t, g.Freeze(g.Params()[trained:]...))
		y = g.Try(Interpolate(y, InterpolateOptions{Method: Bilinear, Like: x}))
	})
	g.On(third, func() { loss = g.Try(MeanSquaredError(conv("last", 1, y), target)) })
	optimiser, err := optim.Minimise(loss, optim.Options{Method: optim.SGD{Momentum: 0.5}, Rate: 0.02})
	require.NoError(t, err)
	m, err := exec.New(g, exec.Strict())
	require.NoError(t, err)

	var feed exec.Feed
	for step := range 8 {
		feed = exec.Feed{x: testkit.Random[float32](1, 2, 2, 8-step%2, 6), target: testkit.Random[float32](2, 2, 1, 8-step%2, 6)}
		results, err := m.Run(t.Context(), feed, loss, optimiser.Step)
		require.NoError(t, err)
		losses = append(losses, testkit.Values(t, results[0])...)
	}
	placement, err := m.Placement(feed, loss, optimiser.Step)
	require.NoError(t, err)
	ran = map[string][]string{}
	for _, part := range placement.Partitions {
		ran[part.Device] = append(ran[part.Device], part.Ops...)
	}
	require.NoError(t, m.Close())
	for _, param := range g.Params() {
		weights = append(weights, testkit.Values(t, param.Value())...)
	}
	return losses, weights, ran
}

func TestAGraphOverCUDATheNPUAndTheCPUTrainsAsOnTheCPUAlone(t *testing.T) {
	onnxkit.Runtime(t)
	cudatest.Enable(t)
	wantLosses, wantWeights, _ := trainSplit(t, "cpu", "cpu", "cpu")
	require.Less(t, wantLosses[6], 0.9*wantLosses[0])
	losses, weights, ran := trainSplit(t, "cuda", "npu:reference", "cpu")
	testkit.Close(t, wantLosses, losses, 1e-5)
	testkit.Close(t, wantWeights, weights, 1e-5)
	require.Subset(t, ran["npu:reference"], []string{"conv", "conv_input", "conv_weight", "max_pool", "pick", "resample"})
	require.Subset(t, ran["cuda:0"], []string{"conv", "conv_weight"})
	require.Subset(t, ran["cpu"], []string{"conv", "conv_weight"})
}
