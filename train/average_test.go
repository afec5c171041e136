package train_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/optim"
	"github.com/eddy/eddy/safetensors"
	"github.com/eddy/eddy/train"
)

func TestTheAverageIsValidatedAndSavedAndSurvivesAResume(t *testing.T) {
	folder := train.Folder{Dir: t.TempDir()}
	var validated []float64
	trainTo := func(run *train.Run, steps int) {
		x := nn.Input(graph.New(), "x", tensor.Float64, 1, 2)
		w := x.Param("w", graph.Fill(10), 2)
		require.NoError(t, run.Train(t.Context(), train.Job{
			Loss: x.Mul(w).Sum(1).Mean().Node(), Optimiser: optim.Options{Method: optim.SGD{}, Rate: 1}, Average: 0.5,
			Inputs: nn.Nodes(x), Steps: steps, Batch: 1,
			Data: func(int) ([]tensor.Tensor, error) { return []tensor.Tensor{tensor.Ones(tensor.Float64, 2)}, nil },
			Validation: train.Validation{Items: 1, Every: 1, Metrics: []string{"w"}, Score: func(context.Context, int) ([]float64, error) {
				validated = append(validated, w.Node().Value().Data().([]float64)[0])
				return validated[len(validated)-1:], nil
			}},
		}))
		require.NoError(t, run.Close())
	}
	var settings struct{}
	run, err := folder.Create(settings)
	require.NoError(t, err)
	trainTo(run, 2)
	run, err = folder.Resume(&settings)
	require.NoError(t, err)
	trainTo(run, 3)

	require.Equal(t, []float64{10, 9, 8.5, 7.75}, validated) // The weight itself is 10, 9, 8 and 7.
	for name, want := range map[string]float64{train.WeightsFile: 7.75, train.BestFile: 7.75, train.LastFile: 7} {
		file, err := safetensors.Read(filepath.Join(folder.Dir, name))
		require.NoError(t, err)
		require.Equal(t, want, file.Tensors["w"].Values()[0], name)
	}
}
