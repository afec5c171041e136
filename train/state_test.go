package train

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/safetensors"
)

// These ranks exchange nothing within a step, so each one's running mean follows its own samples.
func TestEveryRankValidatesTheModelThatIsSaved(t *testing.T) {
	folder := Folder{Dir: t.TempDir()}
	errs := onRanks(2, folder.Dir, func(_ int, f Folder) error {
		job := tally(0, ignore)
		g, norm := graph.Wrap(job.Loss.Graph()), &nn.BatchNorm{Name: "norm"}
		normalised := norm.Apply(g.Try(nodes.Reshape(job.Inputs[0], -1, 1)))
		job.Loss = g.Try(nodes.Mean(normalised, nodes.ReduceOptions{}))
		job.Validation.Score = func(context.Context, int) ([]float64, error) {
			return norm.RunningMean.Value().(*tensor.Dense).Float64s(), nil
		}
		return trainIn(t.Context(), f.Create, job)
	})
	require.Equal(t, make([]error, 2), errs)
	saved, err := safetensors.Read(folder.path(WeightsFile))
	require.NoError(t, err)
	records := timeless(t, folder)
	require.Equal(t, saved.Tensors["norm.running_mean"].Values()[0], records[len(records)-1]["validation/item"])
}
