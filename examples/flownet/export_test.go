package main

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/internal/onnx/ort"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/onnxkit"
)

// exportsItsFlow holds a file, made for 96x64 from p's weights, to eddy's flow at some batches, widths and heights.
func exportsItsFlow(t *testing.T, p *models.Predictor, file []byte, shapes ...[3]int) {
	session, err := onnxkit.Runtime(t).NewSession(file, ort.Provider{})
	require.NoError(t, err)
	flow := p.Network.Predict(p.Frame1, p.Frame2, models.ScalesFor(96, 64))
	p.Graph.SetTraining(false)
	for _, shape := range shapes {
		var pixels [2][]float32
		for i := range shape[0] {
			first, second, _ := scenes().Pair(uint64(i), shape[1], shape[2])
			pixels[0], pixels[1] = append(pixels[0], first.Pix...), append(pixels[1], second.Pix...)
		}
		batch := func(i int) *tensor.Dense { return testkit.Tensor(pixels[i], shape[0], 3, shape[2], shape[1]) }
		want, err := exec.Eval(flow, exec.Feed{p.Frame1: batch(0), p.Frame2: batch(1)})
		require.NoError(t, err)
		got := onnxkit.Run(t, session, map[string]gorgonia.Value{"frame1": batch(0), "frame2": batch(1)}, "flow", want)
		var largest, miss float64
		for i, w := range testkit.Values(t, want) {
			largest, miss = max(largest, math.Abs(w)), max(miss, math.Abs(got[i]-w))
		}
		t.Logf("%v: %.2g of the largest value, %.3g", shape, miss/largest, largest)
		require.Less(t, miss, 1e-4*largest)
	}
}

func TestEveryModelExportsItsFlow(t *testing.T) {
	skipIfShort(t)
	onnxkit.Runtime(t)
	for _, m := range models.All {
		t.Run(m.Name, func(t *testing.T) {
			p, err := m.NewPredictor(3)
			require.NoError(t, err)
			weights, out := filepath.Join(t.TempDir(), "weights.safetensors"), filepath.Join(t.TempDir(), "flow.onnx")
			require.NoError(t, p.Graph.SaveWeights(weights, nil))
			printed, free := succeeds(t, "export", "--weights", weights, "--out", out, "--size", "96x64", "--target", "tensorrt"), contents(t, out)
			require.Contains(t, printed, "frame1 [? 3 ? ?] and frame2 [? 3 ? ?]")
			exportsItsFlow(t, p, free, [3]int{1, 96, 64}, [3]int{2, 131, 75}, [3]int{1, 17, 5})
			t.Logf("%d operators", len(onnxkit.Check(t, free)[0]))
		})
	}
}

func TestTheShippedWeightsExportForBM(t *testing.T) {
	skipIfShort(t)
	p, err := models.Shipped()
	require.NoError(t, err)
	out := filepath.Join(t.TempDir(), "flow.onnx")
	require.Contains(t, succeeds(t, "export", "--out", out, "--size", "96x64", "--target", "bm"), "frame1 [1 3 64 96]")
	exportsItsFlow(t, p, contents(t, out), [3]int{1, 96, 64})
	onnxkit.Check(t, contents(t, out))
}

func TestExportRefusesBadFlags(t *testing.T) {
	weights, out := untrained(t), filepath.Join(t.TempDir(), "flow.onnx")
	failsWith(t, "must end in .onnx", "export", "--weights", weights, "--out", weights)
	failsWith(t, `no target "tpu": choose from`, "export", "--weights", weights, "--out", out, "--target", "tpu")
	failsWith(t, "ascend ", "export", "--weights", weights, "--out", out, "--target", "ascend")
	require.NoFileExists(t, out)
	require.Contains(t, succeeds(t, "export", "--weights", weights, "--out", out, "--fixed"), "frame1 [1 3 480 640]")
}
