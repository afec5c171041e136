package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/openvino"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/onnxkit"
)

func TestCommandsSayWhatRunsOnAnNPU(t *testing.T) {
	skipIfShort(t)
	onnxkit.Runtime(t)
	data := writeKITTI(t, 2)
	predict := []string{"predict", kittiFile(data, "image_2", 1, 10), kittiFile(data, "image_2", 1, 11), "--out", filepath.Join(t.TempDir(), "flow.flo")}
	for device, want := range map[string]string{
		"cpu":                  `^$`,
		"npu:reference":        `^Arithmetic: 100.0% on npu:reference in float32.\n$`,
		"npu:reference/ascend": `^Arithmetic: 9\d.\d% on npu:reference/ascend in float32, \d.\d% on cpu in float32.\nnpu:reference/ascend declined \d+ ops, .* built at .*: ascend `,
	} {
		_, progress, err := flownet(t.Context(), append(predict, "--device", device)...)
		require.NoError(t, err)
		require.Regexp(t, want, progress)
	}
	_, progress, err := flownet(t.Context(), small(data, t.TempDir(), "1", "--device", "npu:reference")...)
	require.NoError(t, err)
	require.Contains(t, progress, "% on npu:reference in float32")
}

func TestAnNPUGetsFrozenWeights(t *testing.T) {
	p, err := trained{Weights: shippedWeights, hardware: hardware{Device: "cpu"}}.predictor()
	require.NoError(t, err)
	require.Empty(t, p.Graph.Leaves(graph.Parameter))
}

func TestEveryModelRunsOnTheNarrowestNPUs(t *testing.T) {
	skipIfShort(t)
	onnxkit.Runtime(t)
	first, second, _ := scenes().Pair(1, 64, 64)
	for _, m := range models.All {
		predict := func(device string) []float32 {
			p, err := m.NewPredictor(3, exec.On(device))
			require.NoError(t, err)
			field, err := p.Predict(t.Context(), first, second)
			require.NoError(t, err, "%s on %s", m.Name, device)
			require.NoError(t, p.Close())
			return field.UV
		}
		want := predict("cpu")
		for _, device := range []string{"npu:reference/ascend", "npu:reference/coreml"} {
			testkit.Close(t, want, predict(device), 1e-3, m.Name, device)
		}
	}
}

func TestTheShippedModelRunsWhollyOnTheNPUDeviceOfOpenVINO(t *testing.T) {
	skipIfShort(t)
	if os.Getenv(openvino.LibraryVariable) == "" {
		t.Skip(".ci/npu runs this test")
	}
	first, second, _ := scenes().Pair(1, 64, 48)
	var flows [][]float32
	for _, device := range []string{"cpu", "npu:openvino/cpu"} {
		p, err := trained{Weights: shippedWeights, hardware: hardware{Device: device, Strict: true}}.predictor()
		require.NoError(t, err)
		field, err := p.Predict(t.Context(), first, second)
		require.NoError(t, err)
		flows = append(flows, field.UV)
	}
	testkit.Close(t, flows[0], flows[1], 1e-3)
}
