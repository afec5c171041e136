package conformance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/onnx/format"
	"github.com/eddy/eddy/ir"
)

// importedCase is y = operator(x, w), with the values and the gradient of a product.
func importedCase(t *testing.T, operator string) *Case {
	vector := func(values ...float64) ir.Tensor {
		return ir.TensorOf(ir.Type{DType: ir.Float64, Shape: ir.Shape{2}}, values...)
	}
	file, err := format.Encode(&format.Model{Opsets: []format.Opset{{Version: 17}}, Graph: &format.Graph{
		Nodes:        []format.Node{{Op: operator, Inputs: []string{"x", "w"}, Outputs: []string{"y"}}},
		Initialisers: []format.Tensor{{Name: "w", Element: format.Float64, Shape: []int64{2}, Float64s: []float64{3, 4}}},
		Inputs:       []format.ValueInfo{{Name: "x", Type: format.Type{Tensor: &format.TensorType{Element: format.Float64}}}},
		Outputs:      []format.ValueInfo{{Name: "y"}},
	}})
	require.NoError(t, err)
	c := &Case{
		folder: t.TempDir(), attributes: Attributes{Model: "model.onnx"},
		tensors: map[string]ir.Tensor{"input.x": vector(1, 2), "output.y": vector(3, 8), "seed.y": vector(10, 1), "grad.w": vector(10, 2.01)},
	}
	require.NoError(t, os.WriteFile(filepath.Join(c.folder, "model.onnx"), file, 0o600))
	require.NoError(t, json.Unmarshal([]byte(`{"op": "onnx", "tolerance": {"float32": 1e-6}, "joint_grad_l2_tolerance": 0.01, "optional": true}`), c))
	return c
}

func TestImportedCases(t *testing.T) {
	c := importedCase(t, "Mul")
	for _, on := range []string{"cpu", "tape", "lisp"} {
		require.NoError(t, failure(c.Check(on)), on)
	}
	c.JointGradL2Tolerance = 1e-4
	require.ErrorContains(t, failure(c.Check("cpu")), "the gradients")

	wrong, refused := importedCase(t, "Add"), importedCase(t, "Compress")
	require.ErrorContains(t, failure(wrong.Check("cpu")), "output.y")
	require.False(t, wrong.Skips(failure(wrong.Check("cpu"))))
	require.True(t, refused.Skips(failure(refused.Check("cpu"))))
	refused.Optional = false
	require.False(t, refused.Skips(failure(refused.Check("cpu"))))
}
