package examples

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/device/npu"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/onnx"
)

func onOpenVINO(g *graph.Graph) (*exec.Machine, error) {
	d, err := npu.Open("openvino", npu.Options{Provider: map[string]string{"cache_dir": "compiled"}})
	if err != nil {
		return nil, err
	}
	return exec.New(g, exec.WithDevices(d), exec.On(d.Name()))
}

func TestOpeningAnNPUNeedsTheRuntime(t *testing.T) {
	t.Setenv("EDDY_OPENVINO", filepath.Join(t.TempDir(), "absent"))
	_, err := onOpenVINO(graph.New())
	require.ErrorContains(t, err, "install OpenVINO")
}

func Example_export() {
	dir, err := os.MkdirTemp("", "export")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	g, path := graph.New(), filepath.Join(dir, "model.onnx")

	x := g.Input("x", tensor.Float32, 1, 3, 32, 32)
	y := (&nn.Conv2D{Name: "conv", Out: 16, Kernel: 3}).Apply(x)
	model, err := onnx.Export([]*graph.Node{x}, onnx.Outputs{"y": y}, onnx.Options{})
	check(err)
	check(os.WriteFile(path, model.File, 0o666))
	fmt.Println(model.Inputs) // [x [? 3 ? ?]]

	// Output: [x [? 3 ? ?]]
}
