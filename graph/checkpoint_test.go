package graph_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
	"github.com/eddy/eddy/safetensors"
)

// trainable has parameters, state and optimiser state. Its step returns the loss.
func trainable(t *testing.T) (g *graph.Graph, step func() []float64) {
	g = graph.New()
	x := g.Const(testkit.Tensor([]float32{1, 2, 0, -1, 3, 1, -2, 0}, 4, 2))
	y := nn.Sequential{&nn.Linear{Name: "linear", Out: 3}, &nn.BatchNorm{Name: "norm"}, nn.Dropout(0.25)}.Apply(x)
	loss := g.Try(nodes.Norm(g.Try(nodes.Shift(y, 1)), nodes.ReduceOptions{}))
	adam, err := optim.Minimise(loss, optim.Options{Rate: 0.1, Schedule: optim.CosineDecay(10)})
	require.NoError(t, err)
	m, err := exec.New(g)
	require.NoError(t, err)
	return g, func() []float64 {
		results, err := m.Run(context.Background(), nil, loss, adam.Step)
		require.NoError(t, err)
		return testkit.Values(t, results[0])
	}
}

func TestTrainingResumesWithTheSameBits(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.safetensors")
	g, step := trainable(t)
	step()
	step()
	require.NoError(t, g.Save(path, map[string]string{"note": "<é>"}))
	resumed, resumedStep := trainable(t)
	metadata, err := resumed.Load(path)
	require.NoError(t, err)
	require.Equal(t, map[string]string{"note": "<é>", "eddy.format": "1"}, metadata)
	for range 3 {
		require.Equal(t, step(), resumedStep())
	}
}

// The file was written by format 1, after two steps. It must open in every later version.
func TestFormat1Opens(t *testing.T) {
	stored, storedStep := trainable(t)
	_, err := stored.Load("testdata/format1.safetensors")
	require.NoError(t, err)
	_, step := trainable(t)
	step()
	step()
	for range 3 {
		testkit.Close(t, step(), storedStep(), 1e-4)
	}
}

func TestAMismatchListsEverythingAndChangesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "weights.safetensors")
	saved, _ := trainable(t)
	require.NoError(t, saved.SaveWeights(path, nil))
	g := graph.New()
	fitting := g.Param("linear.weight", graph.Zeros, tensor.Float64, 3, 2)
	g.Param("linear.bias", graph.Zeros, tensor.Float32, 4)
	g.Param("absent", graph.Zeros, tensor.Float32, 1)
	_, err := g.Load(path)
	for _, want := range []string{path, `"linear.bias" is float32[3], not float32[4]`, `"absent" [1] is missing`, `"norm.weight" [3] is not in the model`} {
		require.ErrorContains(t, err, want)
	}
	require.Equal(t, make([]float64, 6), testkit.Values(t, fitting.Value()))
	require.ErrorContains(t, g.Restore(safetensors.File{Metadata: map[string]string{"eddy.format": "2"}}), "newer")
}

func TestWeightsFitWhateverTheDropoutsAndTheOptimiser(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.safetensors")
	trained, step := trainable(t)
	step()
	require.NoError(t, trained.Save(path, nil))
	for _, dropouts := range []nn.Sequential{{}, {nn.Dropout(0.1), nn.Dropout(0.1)}} {
		g := graph.New()
		nn.Sequential{&nn.Linear{Name: "linear", Out: 3}, &nn.BatchNorm{Name: "norm"}, dropouts}.Apply(g.Input("x", tensor.Float64, 1, 2))
		_, err := g.Load(path)
		require.NoError(t, err)
		require.Equal(t, testkit.Values(t, trained.Params()[0].Value()), testkit.Values(t, g.Params()[0].Value()))
	}
}
