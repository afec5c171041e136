package nn_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
)

// siamese is one batch normalisation on two branches, whose batches have means 10 and 20, and unbiased variances 2 and 8.
type siamese struct {
	*graph.Graph
	norm        *nn.BatchNorm
	left, right *graph.Node
	machine     *exec.Machine
}

func newSiamese(t *testing.T) siamese {
	s := siamese{Graph: graph.New(), norm: &nn.BatchNorm{Name: "norm"}}
	branch := func(name string, values ...float64) *graph.Node {
		return s.norm.Apply(s.InputOf(name, tensor.New(tensor.WithShape(2, 1), tensor.WithBacking(values))))
	}
	s.left, s.right = branch("left", 9, 11), branch("right", 18, 22)
	var err error
	s.machine, err = exec.New(s.Graph)
	require.NoError(t, err)
	return s
}

func (s siamese) run(t *testing.T, fetch ...*graph.Node) {
	_, err := s.machine.Run(t.Context(), nil, fetch...)
	require.NoError(t, err)
}

func (s siamese) requireStatistics(t *testing.T, mean, variance float64) {
	t.Helper()
	require.InDelta(t, mean, s.norm.RunningMean.Value().(*tensor.Dense).Float64s()[0], 1e-12)
	require.InDelta(t, variance, s.norm.RunningVariance.Value().(*tensor.Dense).Float64s()[0], 1e-12)
}

func TestSharedStatisticsMoveOnceForEachBranchInTheOrderOfBuilding(t *testing.T) {
	for name, run := range map[string]func(*testing.T, siamese){
		"executor": func(t *testing.T, s siamese) { s.run(t, s.right, s.left) },
		"VM":       func(t *testing.T, s siamese) { require.NoError(t, exec.NewVM(s.ExprGraph).RunAll()) },
		"tape":     func(t *testing.T, s siamese) { require.NoError(t, gorgonia.NewTapeMachine(s.ExprGraph).RunAll()) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSiamese(t)
			run(t, s)
			s.requireStatistics(t, 2.9, 1.79)

			s.SetTraining(false)
			run(t, s)
			s.requireStatistics(t, 2.9, 1.79)

			s.SetTraining(true)
			require.NoError(t, s.Freeze(s.norm.RunningMean, s.norm.RunningVariance))
			run(t, s)
			s.requireStatistics(t, 2.9, 1.79)
		})
	}
}

func TestOnlyTheBranchesThatARunComputesMoveStatistics(t *testing.T) {
	s := newSiamese(t)
	s.run(t, s.right)
	s.requireStatistics(t, 2, 1.7)
}

func TestEachStatisticIsFrozenAndThawedByItself(t *testing.T) {
	s := newSiamese(t)
	require.NoError(t, s.Freeze(s.norm.RunningMean))
	s.run(t, s.left)
	s.requireStatistics(t, 0, 1.1)

	require.NoError(t, s.SetRole(graph.State, s.norm.RunningMean))
	s.run(t, s.left)
	s.requireStatistics(t, 1, 1.19)
}
