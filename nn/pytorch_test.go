package nn_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/autodiff/gradcheck"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/safetensors"
)

// model maps up to four inputs, of which the unused ones are zero, to outputs.
type model func(in [4]nn.Value) []nn.Value

func plain(layer nn.Layer) model {
	return func(in [4]nn.Value) []nn.Value { return []nn.Value{in[0].Through(layer)} }
}

func lstm(l *nn.LSTM) model {
	return func(in [4]nn.Value) []nn.Value {
		y, hidden, cell := l.Run(in[0], in[1], in[2])
		return []nn.Value{y, hidden, cell}
	}
}

func gru(l *nn.GRU) model {
	return func(in [4]nn.Value) []nn.Value {
		y, hidden := l.Run(in[0], in[1])
		return []nn.Value{y, hidden}
	}
}

// pytorchCases mirrors benchmarks/peer/make_layers.py.
func pytorchCases() map[string]model {
	return map[string]model{
		"conv2d": plain(&nn.Conv2D{Out: 3, KernelHW: [2]int{1, 3}, StrideHW: [2]int{2, 1}, PaddingHW: [2]int{0, 2}, DilationHW: [2]int{1, 2}}),
		"conv2d-transposed": plain(&nn.Conv2D{
			Out: 3, KernelHW: [2]int{3, 2}, StrideHW: [2]int{2, 1}, PaddingHW: [2]int{1, 0}, OutputPaddingHW: [2]int{1, 0}, Transposed: true,
		}),
		"conv1d":               plain(&nn.Conv1D{Out: 2, Kernel: 3, Stride: 2, Padding: 1, Groups: 2}),
		"conv3d":               plain(&nn.Conv3D{Out: 2, Kernel: [3]int{2, 1, 3}, Padding: [3]int{1, 0, 1}}),
		"instance-norm":        plain(&nn.InstanceNorm{}),
		"instance-norm-affine": plain(&nn.InstanceNorm{Affine: true}),
		"rms-norm":             plain(&nn.RMSNorm{Axes: 2, Epsilon: 1e-3}),
		"embedding":            plain(&nn.Embedding{Count: 4, Out: 3, Dtype: tensor.Float64}),
		"attention-causal":     plain(&nn.MultiHeadAttention{Heads: 2, Causal: true}),
		"attention-cross": func(in [4]nn.Value) []nn.Value {
			return []nn.Value{(&nn.MultiHeadAttention{Heads: 2, NoBias: true}).Attend(in[0], in[1], in[2], in[3])}
		},
		"lstm":         lstm(&nn.LSTM{Hidden: 2, NoBias: true}),
		"lstm-stacked": lstm(&nn.LSTM{Hidden: 2, Layers: 2, Bidirectional: true}),
		"gru":          gru(&nn.GRU{Hidden: 2}),
		"gru-stacked":  gru(&nn.GRU{Hidden: 2, Layers: 2, Bidirectional: true}),
		"nested":       plain(nn.Sequential{&nn.Linear{Out: 4}, nn.Tanh(), nn.Sequential{&nn.LayerNorm{}, nn.GELU(), &nn.Linear{Out: 2}}}),
	}
}

func requireClose(t *testing.T, want ir.Tensor, got *graph.Node, feed exec.Feed) {
	t.Helper()
	result, err := exec.Eval(got, feed)
	require.NoError(t, err)
	value, _, err := values.Read(result)
	require.NoError(t, err)
	require.Equal(t, want.Type, value.Type)
	require.InDeltaSlice(t, want.Values(), value.Values(), 1e-10)
}

func TestLayersHavePyTorchsNamesResultsAndGradients(t *testing.T) {
	golden, err := safetensors.Read("testdata/layers.safetensors")
	require.NoError(t, err)
	for name, forward := range pytorchCases() {
		t.Run(name, func(t *testing.T) {
			g, feed := graph.New(), exec.Feed{}
			var inputs [4]nn.Value
			for i := range inputs {
				x, isStored := golden.Tensors[fmt.Sprint(name, "/input", i)]
				if !isStored {
					break
				}
				built := x.Shape
				if _, hasSeveral := golden.Tensors[name+"/input1"]; !hasSeveral {
					built = built.With(0, 7) // Another batch is fed.
				}
				inputs[i] = nn.Input(g, fmt.Sprint("input", i), values.Dtype(x.DType), built...)
				feed[inputs[i].Node()] = values.Dense(x, values.Dtype(x.DType))
			}
			scope := inputs[0].Scope("layer")
			outputs := forward(inputs)
			scope.End()
			require.NoError(t, g.Err())
			if name != "instance-norm" {
				_, err := nn.Restore(g, golden, nn.LoadOptions{Prefix: name + "/state/"})
				require.NoError(t, err)
			}

			var terms []nn.Value
			for i, y := range outputs {
				requireClose(t, golden.Tensors[fmt.Sprint(name, "/output", i)], y.Node(), feed)
				terms = append(terms, y.Sin().Sum())
			}
			loss := nn.Stack(0, terms...).Sum().Node()
			for _, p := range g.Params() {
				gradients, err := autodiff.Grad(loss, p)
				require.NoError(t, err)
				requireClose(t, golden.Tensors[name+"/grad/"+p.Name()], gradients[0], feed)
			}
			gradcheck.Test(t, loss, gradcheck.Options{Feed: feed, Order: 2})
		})
	}
}
