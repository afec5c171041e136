package models

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/safetensors"
)

// Fresh weights have no biases, so the network gives no flow for frames whose colour is exactly its mean.
func TestWeightsGetTheMeanThatTheyWereTrainedWith(t *testing.T) {
	eachModel(t, All[3:4], func(t *testing.T, fresh *Predictor) {
		path := filepath.Join(t.TempDir(), "weights.safetensors")
		require.NoError(t, fresh.Graph.SaveWeights(path, nil))
		file, err := safetensors.Read(path)
		require.NoError(t, err)
		for _, tensor := range file.Tensors {
			if len(tensor.Shape) == 1 {
				clear(tensor.Data)
			}
		}
		requireMean := func(file safetensors.File, rgb ...float32) *Predictor {
			p, err := restore(file, nil)
			require.NoError(t, err)
			longest := func(rgb ...float32) float32 {
				frame := flow.Frame{Width: 1, Height: 1, Pix: rgb}
				field, err := p.Predict(t.Context(), frame, frame)
				require.NoError(t, err)
				return field.MaxLength()
			}
			require.Zero(t, longest(rgb...))
			require.NotZero(t, longest(rgb[2], rgb[1], rgb[0]))
			return p
		}
		requireMean(file, 0.45, 0.432, 0.411)

		file.Metadata = map[string]string{"format": "pt"}
		published := requireMean(file, 0.411, 0.432, 0.45)
		require.NoError(t, published.Graph.SaveWeights(path, nil))
		saved, err := safetensors.Read(path)
		require.NoError(t, err)
		requireMean(saved, 0.411, 0.432, 0.45)

		file.Tensors[meanName] = ir.TensorOf(ir.Type{DType: ir.Float32, Shape: ir.Shape{3}}, 0.25, 0.5, 0.75)
		requireMean(file, 0.25, 0.5, 0.75)
	})
}
