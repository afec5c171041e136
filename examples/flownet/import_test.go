package main

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/onnx"
)

func TestEveryModelGivesItsFlowWhenImportedAgain(t *testing.T) {
	skipIfShort(t)
	for _, m := range models.All {
		t.Run(m.Name, func(t *testing.T) {
			p, err := m.NewPredictor(3)
			require.NoError(t, err)
			weights, out := filepath.Join(t.TempDir(), "weights.safetensors"), filepath.Join(t.TempDir(), "flow.onnx")
			require.NoError(t, p.Graph.SaveWeights(weights, nil))
			succeeds(t, "export", "--weights", weights, "--out", out, "--size", "96x64")
			own, err := models.Load(weights)
			require.NoError(t, err)
			imported, err := models.Import(out)
			require.NoError(t, err)
			for _, size := range [][2]int{{96, 64}, {91, 67}} {
				first, second, _ := scenes().Pair(1, size[0], size[1])
				want, err := own.Predict(t.Context(), first, second)
				require.NoError(t, err)
				got, err := imported.Predict(t.Context(), first, second)
				require.NoError(t, err)
				testkit.Close(t, want.UV, got.UV, 1e-4, size)
			}
		})
	}
}

// writeModel exports a function of two frames of 32×16.
func writeModel(t *testing.T, o onnx.Options, f func(first, second nn.Value) nn.Value) string {
	g, path := graph.New(), filepath.Join(t.TempDir(), "Model.ONNX")
	first, second := nn.Input(g, "a", tensor.Float32, 1, 3, 16, 32), nn.Input(g, "b", tensor.Float32, 1, 3, 16, 32)
	model, err := onnx.Export(nn.Nodes(first, second), onnx.Outputs{"flow": f(first, second).Node()}, o)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, model.File, 0o600))
	return path
}

func TestFramesAreFittedToAnImportedModel(t *testing.T) {
	onePixel := func(first, _ nn.Value) nn.Value { return first.Slice(1, 0, 2).Mul(0).Add(1) }
	byEights := func(first, second nn.Value) nn.Value {
		coarse := onePixel(first, second).AvgPool2D(nodes.PoolOptions{Kernel: [2]int{8, 8}})
		return coarse.Interpolate(nodes.InterpolateOptions{Scale: [2]float64{8, 8}})
	}
	first, second, _ := scenes().Pair(1, 96, 20)
	for path, want := range map[string][2]float32{
		writeModel(t, onnx.Options{Fixed: true}, onePixel): {3, 1.25}, // A pixel of the model's is that many of the frames'.
		writeModel(t, onnx.Options{}, byEights):            {1, 1},
	} {
		p, err := models.Import(path)
		require.NoError(t, err)
		got, err := p.Predict(t.Context(), first, second)
		require.NoError(t, err)
		require.Equal(t, [2]int{96, 20}, [2]int{got.Width, got.Height})
		testkit.Close(t, want[:], []float32{got.UV[0], got.UV[len(got.UV)-1]}, 1e-6)
	}
}

func TestPredictTakesAnONNXModel(t *testing.T) {
	dir := t.TempDir()
	first, _, _ := scenes().Pair(1, 40, 24)
	frame, out := filepath.Join(dir, "a.png"), filepath.Join(dir, "flow.flo")
	var encoded bytes.Buffer
	require.NoError(t, png.Encode(&encoded, first.Image()))
	require.NoError(t, os.WriteFile(frame, encoded.Bytes(), 0o600))
	model := writeModel(t, onnx.Options{}, func(first, second nn.Value) nn.Value { return first.Sub(second).Slice(1, 0, 2).Add(2) })
	succeeds(t, "predict", frame, frame, "--weights", model, "--out", out)
	field, err := flow.ReadField(out)
	require.NoError(t, err)
	require.Equal(t, float32(2), field.UV[100])

	_, err = models.Import(writeModel(t, onnx.Options{}, func(first, second nn.Value) nn.Value { return first.Sub(second) }))
	require.ErrorContains(t, err, "a flow model gives [N 2 H W]")
	_, err = hardware{}.load(model)
	require.ErrorContains(t, err, "only predict and eval")
}
