package graph_test

import (
	"context"
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/safetensors"
)

// normalised is Gorgonia's BatchNorm of the batch (10, 12), which has mean 11 and an unbiased variance of 2.
type normalised struct {
	*graph.Graph
	y  *G.Node
	op *G.BatchNormOp
}

func newNormalised(t *testing.T, momentum float64) normalised {
	g := G.NewGraph()
	variable := func(name string, elements ...float64) *G.Node {
		return G.NodeFromAny(g, testkit.Tensor(elements, len(elements)/2, 2), G.WithName(name))
	}
	y, scale, bias, op, err := G.BatchNorm(variable("x", 10, 10, 12, 12), variable("scale", 1, 1), variable("bias", 0, 0), momentum, 0)
	require.NoError(t, err)
	require.NoError(t, graph.Wrap(g).SetRole(graph.Parameter, scale, bias))
	return normalised{graph.Wrap(g), y, op}
}

func (n normalised) statistics(t *testing.T) [2]float64 {
	mean, variance := n.op.Stats()
	return [2]float64{testkit.Values(t, mean)[0], testkit.Values(t, variance)[0]}
}

var evaluated = []float64{-math.Sqrt(0.5), -math.Sqrt(0.5), math.Sqrt(0.5), math.Sqrt(0.5)}

func TestGorgoniasBatchNormIsSavedWithItsStatistics(t *testing.T) {
	trained, path := newNormalised(t, 1), filepath.Join(t.TempDir(), "model.safetensors")
	require.NoError(t, exec.NewVM(trained.ExprGraph).RunAll())
	require.NoError(t, trained.Save(path, nil))

	loaded := newNormalised(t, 1)
	_, err := loaded.Load(path)
	require.NoError(t, err)
	exec.NewVM(loaded.ExprGraph) // A new machine for training must not erase them.
	require.NoError(t, exec.NewVM(loaded.ExprGraph, G.EvalMode()).RunAll())
	testkit.Close(t, evaluated, testkit.Values(t, loaded.y.Value()), 1e-12)
	require.Equal(t, [2]float64{11, 2}, loaded.statistics(t))
}

func TestACheckpointWithoutGorgoniasStatisticsStillOpens(t *testing.T) {
	n, path := newNormalised(t, 1), filepath.Join(t.TempDir(), "model.safetensors")
	require.NoError(t, n.Save(path, nil))
	file, err := safetensors.Read(path)
	require.NoError(t, err)
	require.Contains(t, file.Tensors, "gorgonia/batch_norm/0/running_mean")
	delete(file.Tensors, "gorgonia/batch_norm/0/running_mean")
	require.ErrorContains(t, n.Restore(file), "running_mean")
	delete(file.Tensors, "gorgonia/batch_norm/0/running_variance")
	require.NoError(t, n.Restore(file))
}

func TestGorgoniasBatchNormTracksAsOnTheTapeMachine(t *testing.T) {
	for _, momentum := range []float64{0, 0.25} {
		theirs, ours := newNormalised(t, momentum), newNormalised(t, momentum)
		tape, vm := G.NewTapeMachine(theirs.ExprGraph), exec.NewVM(ours.ExprGraph)
		for _, training := range []bool{true, false, true} {
			require.NoError(t, theirs.op.SetTraining(training))
			require.NoError(t, ours.op.SetTraining(training))
			for range 2 {
				tape.Reset()
				require.NoError(t, tape.RunAll())
				require.NoError(t, vm.RunAll())
				require.Equal(t, theirs.statistics(t), ours.statistics(t))
				testkit.Close(t, testkit.Values(t, theirs.y.Value()), testkit.Values(t, ours.y.Value()), 1e-12)
			}
		}
	}
}

func TestGorgoniasModalOpsFollowTheGraphsMode(t *testing.T) {
	n := newNormalised(t, 1)
	dropped := must(G.Dropout(n.y, 0.5))
	m, err := exec.New(n.Graph)
	require.NoError(t, err)
	_, err = m.Run(context.Background(), nil, dropped)
	require.NoError(t, err)
	results, err := m.Run(context.Background(), exec.Feed{n.Training(): G.NewI32(0)}, dropped)
	require.NoError(t, err)
	testkit.Close(t, evaluated, results[0].Float64s(), 1e-12)
	n.SetTraining(false)
	testkit.Close(t, evaluated, eval(t, dropped), 1e-12)
}

func TestADropoutsOwnModeChangesBetweenRuns(t *testing.T) {
	dropped := must(G.Dropout(graph.New().Param("x", graph.Fill(1), tensor.Float64, 8), 0.5))
	vm := exec.NewVM(dropped.Graph())
	for _, training := range []bool{true, false, true} {
		require.NoError(t, dropped.Op().(G.TrainModeOp).SetTraining(training))
		require.NoError(t, vm.RunAll())
		require.Equal(t, training, testkit.Values(t, dropped.Value())[0] != 1)
	}
}

// Reading a Dropout adds the input for the graph's mode, which the lisp machine must not take for a second cost.
func TestReadingADropoutAddsNoRoot(t *testing.T) {
	g := graph.New()
	cost := must(G.Sum(must(G.Dropout(g.Param("x", graph.Fill(1), tensor.Float64, 4), 0))))
	require.Equal(t, []float64{4}, eval(t, cost))
	require.Equal(t, G.Nodes{cost}, g.Roots())
}

func TestByIndicesRefusesAnIndexOutOfRange(t *testing.T) {
	g := inputs{graph.New()}
	indices := G.NodeFromAny(g.ExprGraph, tensor.New(tensor.WithBacking([]int{0, 5})), G.WithName("indices"))
	_, err := exec.Eval(must(G.ByIndices(g.x(4, 2), indices, 0)), nil)
	require.ErrorContains(t, err, "index 5 is out of range")
}
