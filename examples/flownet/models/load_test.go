package models

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/safetensors"
)

// storedPyramid has the names and shapes that files of the pyramid model hold, with hashed values.
func storedPyramid(t *testing.T) safetensors.File {
	file := safetensors.File{Tensors: map[string]ir.Tensor{}, Metadata: map[string]string{"model": "pyramid"}}
	for layer, size := range map[string][2]int{
		"features.0": {16, 3}, "features.1": {32, 16}, "features.2": {32, 32}, "features.3": {32, 32},
		"decoder.0": {48, 85}, "decoder.1": {48, 48}, "decoder.2": {32, 48}, "decoder.3": {32, 32}, "decoder.4": {2, 32},
	} {
		for name, shape := range map[string]ir.Shape{layer + ".weight": {size[0], size[1], 3, 3}, layer + ".bias": {size[0]}} {
			values := testkit.Hashed(make([]float32, shape.Size()), name, math.Sqrt(0.4/float64(size[1])))
			file.Tensors[name] = ir.TensorOf(ir.Type{DType: ir.Float32, Shape: shape}, testkit.Values(t, testkit.Tensor(values, shape...))...)
		}
	}
	return file
}

func load(t *testing.T, file safetensors.File) (*Predictor, error) {
	path := filepath.Join(t.TempDir(), "weights.safetensors")
	require.NoError(t, file.Write(path))
	return Load(path)
}

func TestStoredPyramidWeightsKeepTheirFlow(t *testing.T) {
	p, err := load(t, storedPyramid(t))
	require.NoError(t, err)
	frame := func(name string) flow.Frame {
		f := flow.Frame{Width: 70, Height: 37, Pix: testkit.Hashed(make([]float32, 3*70*37), name, 127)}
		for i, v := range f.Pix {
			f.Pix[i] = float32(int(v)+128) / 255
		}
		return f
	}
	field, err := p.Predict(t.Context(), frame("first"), frame("second"))
	require.NoError(t, err)
	// Recorded from flownet predict at commit e791e7e.
	for i, want := range []float64{0.6830, 1.2190, 0.7938, 0.6230, 0.4921, 1.7771, 1.9896, 1.8984} {
		require.InDelta(t, want, field.UV[i*641], 1e-3)
	}
}

func TestAMismatchListsNamesAndShapes(t *testing.T) {
	file := storedPyramid(t)
	file.Tensors["decoder.4.bias"], file.Tensors["extra"] = file.Tensors["features.0.bias"], file.Tensors["decoder.0.bias"]
	delete(file.Tensors, "decoder.1.weight")
	_, err := load(t, file)
	for _, part := range []string{"weights.safetensors: pyramid:", `"decoder.4.bias"`, "[16]", `"extra" [48]`, `"decoder.1.weight"`} {
		require.ErrorContains(t, err, part)
	}
	delete(file.Tensors, "features.0.weight")
	_, err = load(t, file)
	require.ErrorContains(t, err, `"update_block.gru.convz.weight" (raft-small), but ["decoder.0.bias" [48], "decoder.0.weight" [48 85 3 3]`)
}
