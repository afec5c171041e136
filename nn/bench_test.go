package nn_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
)

// BenchmarkLayers times each layer's output and its parameters' gradients.
func BenchmarkLayers(b *testing.B) {
	images, sequences := []int{4, 128, 48, 64}, []int{32, 50, 256}
	for _, c := range []struct {
		name  string
		layer nn.Layer
		dtype tensor.Dtype
		shape []int
	}{
		{"conv-1x5", &nn.Conv2D{Out: 128, KernelHW: [2]int{1, 5}, PaddingHW: [2]int{0, 2}}, tensor.Float32, images},
		{"instance-norm", &nn.InstanceNorm{Affine: true}, tensor.Float32, images},
		{"rms-norm", &nn.RMSNorm{}, tensor.Float32, sequences},
		{"embedding", &nn.Embedding{Count: 1000, Out: 256}, tensor.Int64, sequences[:2]},
		{"attention", &nn.MultiHeadAttention{Heads: 8}, tensor.Float32, sequences},
		{"lstm", &nn.LSTM{Hidden: 256}, tensor.Float32, sequences},
		{"gru", &nn.GRU{Hidden: 256}, tensor.Float32, sequences},
	} {
		b.Run(c.name, func(b *testing.B) {
			g := graph.New()
			init := graph.Normal(1)
			if c.dtype == tensor.Int64 {
				init = graph.Uniform(0, 1000)
			}
			loss := nn.Of(g.Leaf(graph.Input, "x", init, c.dtype, c.shape...)).Through(nn.Named("layer", c.layer)).Square().Mean()
			gradients, err := autodiff.Grad(loss.Node(), g.Params()...)
			require.NoError(b, err)
			m, err := exec.New(g)
			require.NoError(b, err)
			step := func() {
				_, err := m.Run(b.Context(), nil, gradients...)
				require.NoError(b, err)
			}
			step() // The first run makes the plan.
			for b.Loop() {
				step()
			}
		})
	}
}
