package models

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/safetensors"
)

func TestPaddingRepeatsBothEdgesAndComesOffAgain(t *testing.T) {
	x := nn.Input(graph.New(), "x", tensor.Float32, 8)
	p := newPadding(x, 0)
	for _, c := range []struct{ length, before, after int }{{72, 0, 0}, {73, 3, 4}, {2, 31, 31}} {
		values := testkit.Noise[float32](1, c.length)
		feed := exec.Feed{x.Node(): testkit.Tensor(values, c.length)}
		padded, err := exec.Eval(p.add(x).Node(), feed)
		require.NoError(t, err)
		require.Equal(t, slices.Concat(slices.Repeat(values[:1], c.before), values, slices.Repeat(values[c.length-1:], c.after)), padded.Float32s())
		again, err := exec.Eval(p.remove(p.add(x)).Node(), feed)
		require.NoError(t, err)
		require.Equal(t, values, again.Float32s())
	}
}

func TestWeightsAreFoundUnderAnyOnePrefix(t *testing.T) {
	under := func(prefix string) map[string]ir.Tensor {
		tensors := map[string]ir.Tensor{}
		for name, value := range storedPyramid(t).Tensors {
			tensors[prefix+name] = value
		}
		return tensors
	}
	file := safetensors.File{Tensors: under("state_dict.module.")}
	file.Tensors["optimizer.state.0.step"] = ir.NewTensor(ir.Type{DType: ir.Float32})
	p, err := load(t, file)
	require.NoError(t, err)
	require.Equal(t, "pyramid", p.Model.Name)

	maps.Copy(file.Tensors, under("ema."))
	_, err = load(t, file)
	require.ErrorContains(t, err, `under each of ["ema." "state_dict.module."]`)
}

func TestPredictingLeavesRunningStatisticsAlone(t *testing.T) {
	model, err := Named("raft")
	require.NoError(t, err)
	p, err := model.NewPredictor(1)
	require.NoError(t, err)
	require.NoError(t, p.SetIterations(1))
	frame := flow.Frame{Width: 9, Height: 9, Pix: testkit.Noise[float32](1, 3*9*9)}
	_, err = p.Predict(t.Context(), frame, frame)
	require.NoError(t, err)
	mean := p.Graph.Leaves(graph.State)[0]
	require.Equal(t, "cnet.norm1.running_mean", mean.Name())
	require.Equal(t, make([]float32, 64), mean.Value().Data())
}
