package nn_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/optim"
)

// twoBlocks builds a model with the blocks "first" and "second", each of a Linear, a BatchNorm and a Dropout.
func twoBlocks(seed uint64, out int) (g *graph.Graph, first, second nn.Value) {
	g = graph.New()
	g.Seed(seed)
	block := func(name string, out int) nn.Layer {
		return nn.Named(name, nn.Sequential{&nn.Linear{Out: out}, &nn.BatchNorm{}, nn.Dropout(0.5)})
	}
	first = nn.Of(g.Leaf(graph.Input, "x", graph.Normal(1), tensor.Float64, 8, 2)).Through(block("first", 3))
	return g, first, first.Through(block("second", out))
}

func weights(t *testing.T, g *graph.Graph) map[string][]float64 {
	all := map[string][]float64{}
	for _, leaf := range g.Leaves(graph.Parameter, graph.Frozen, graph.State) {
		value, _, err := g.Expr(leaf).Value()
		require.NoError(t, err)
		all[leaf.Name()] = value.Values()
	}
	return all
}

func TestOneLayerCanBeFrozenOrEvaluated(t *testing.T) {
	g, _, y := twoBlocks(1, 2)
	adam, err := optim.Minimise(y.Sin().Mean().Node(), optim.Options{Rate: 0.1, Decay: 0.1})
	require.NoError(t, err)
	m, err := exec.New(g)
	require.NoError(t, err)
	changedByAStep := func() (names []string) {
		before := weights(t, g)
		_, err := m.Run(t.Context(), nil, adam.Step)
		require.NoError(t, err)
		for name, after := range weights(t, g) {
			if after[0] != before[name][0] && (strings.HasSuffix(name, "0.weight") || strings.HasSuffix(name, "mean") || strings.HasPrefix(name, "dropout")) {
				names = append(names, name)
			}
		}
		return names
	}
	second := []string{"second.0.weight", "second.1.running_mean", "dropout/1"}
	require.ElementsMatch(t, append(second, "first.0.weight", "first.1.running_mean", "dropout/0"), changedByAStep())
	require.NoError(t, nn.Freeze(g, "first"))
	require.ElementsMatch(t, append(second, "first.1.running_mean", "dropout/0"), changedByAStep())
	require.NoError(t, g.SetLayerTraining("first", false))
	require.ElementsMatch(t, second, changedByAStep())
	require.NoError(t, g.SetLayerTraining("first.1", true))
	require.ElementsMatch(t, append(second, "first.1.running_mean"), changedByAStep())

	require.ErrorContains(t, nn.Freeze(g, "secon"), `no layer "secon"`)
	require.ErrorContains(t, g.SetLayerTraining("secon", false), `no layer "secon"`)
}

func TestAnEvaluatedLayerComputesAsInEvaluationMode(t *testing.T) {
	g, first, _ := twoBlocks(1, 2)
	require.NoError(t, g.SetLayerTraining("first", false))
	held := evaluate(t, first, nil)
	g, first, _ = twoBlocks(1, 2)
	g.SetTraining(false)
	require.Equal(t, evaluate(t, first, nil).Data(), held.Data())
}

func TestSummaryListsLayersShapesAndParameters(t *testing.T) {
	g, _, y := twoBlocks(1, 2)
	require.NoError(t, nn.Freeze(g, "first.0"))
	summary, err := nn.Summary(y)
	require.NoError(t, err)
	require.Equal(t, `Layer     Output  Parameters
first     [8 3]   15 (9 frozen)
first.0   [8 3]   9 (9 frozen)
first.1   [8 3]   6
second    [8 2]   12
second.0  [8 2]   8
second.1  [8 2]   4
Total             27 (9 frozen)
`, summary)
}

func TestPartOfAFileIsLoadedAndTheRestReported(t *testing.T) {
	saved, _, _ := twoBlocks(1, 2)
	path := filepath.Join(t.TempDir(), "weights.safetensors")
	require.NoError(t, saved.SaveWeights(path, nil))
	g, _, _ := twoBlocks(2, 5)
	want := weights(t, g)

	_, err := nn.Load(g, path, nn.LoadOptions{})
	require.ErrorContains(t, err, `"second.0.weight" is float64[2 3], not float64[5 3]`)
	_, err = nn.Load(g, path, nn.LoadOptions{Prefix: "module.", Partial: true})
	require.ErrorContains(t, err, "no tensor fits")
	_, err = nn.Load(g, path, nn.LoadOptions{Rename: strings.NewReplacer("second", "first").Replace})
	require.ErrorContains(t, err, `both "first.0.bias" and "second.0.bias"`)
	require.Equal(t, want, weights(t, g))

	report, err := nn.Load(g, path, nn.LoadOptions{Partial: true, Rename: strings.NewReplacer("first.0.bias", "", ".1.", ".norm.", "dropout/", "old/").Replace})
	require.NoError(t, err)
	require.Equal(t, []string{"first.0.weight"}, report.Loaded)
	require.Equal(t, []string{"second.0.bias", "second.0.weight"}, report.Mismatched)
	require.Len(t, report.Missing, 9)
	require.Len(t, report.Unused, 11)
	want["first.0.weight"] = weights(t, saved)["first.0.weight"]
	require.Equal(t, want, weights(t, g))
}

func TestAPyTorchCheckpointLoads(t *testing.T) {
	for _, name := range []string{"zip.pth", "legacy.pth"} {
		g := graph.New()
		nn.Input(g, "x", tensor.Float32, 1, 2, 4, 4).Through(nn.Sequential{&nn.Conv2D{Out: 3, KernelHW: [2]int{1, 2}}, &nn.BatchNorm{}})
		report, err := nn.Load(g, filepath.Join("../pytorch/testdata", name), nn.LoadOptions{Prefix: "model."})
		require.NoError(t, err)
		require.Equal(t, []string{"0.bias", "0.weight", "1.bias", "1.running_mean", "1.running_var", "1.weight"}, report.Loaded)
		require.NotZero(t, weights(t, g)["0.bias"][0])
	}
}
