package optim_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/op"
	"github.com/eddy/eddy/optim"
)

var methods = []optim.Method{optim.SGD{}, optim.SGD{Momentum: 0.9, Nesterov: true}, optim.Adam{}, optim.AdamW{}}

// pair is a graph with two parameters, both 2 at first.
type pair struct {
	*graph.Graph
	t       *testing.T
	a, b    *graph.Node
	machine *exec.Machine
}

func newPair(t *testing.T) pair {
	g := graph.New()
	a, b := g.Param("a", graph.Fill(2), tensor.Float64, 1), g.Param("b", graph.Fill(2), tensor.Float64, 1)
	machine, err := exec.New(g)
	require.NoError(t, err)
	return pair{g, t, a, b, machine}
}

func (p pair) square(x *graph.Node) *graph.Node { return p.Try(nodes.Square(x)) }

func (p pair) sumOfSquares() *graph.Node { return p.Try(nodes.Add(p.square(p.a), p.square(p.b))) }

func (p pair) minimise(loss *graph.Node, o optim.Options) *graph.Node {
	optimiser, err := optim.Minimise(loss, o)
	require.NoError(p.t, err)
	return optimiser.Step
}

func (p pair) run(times int, feed exec.Feed, fetch ...*graph.Node) {
	for range times {
		_, err := p.machine.Run(p.t.Context(), feed, fetch...)
		require.NoError(p.t, err)
	}
}

func (p pair) value(n *graph.Node) float64 { return testkit.Values(p.t, n.Value())[0] }

// alone is the value that a parameter has after some runs on its own square.
func alone(t *testing.T, o optim.Options, runs int) float64 {
	p := newPair(t)
	p.run(runs, nil, p.minimise(p.square(p.a), o))
	return p.value(p.a)
}

func TestAParameterWithoutAGradientStays(t *testing.T) {
	losses := map[string]func(p pair) *graph.Node{
		"unused":  func(p pair) *graph.Node { return p.square(p.a) },
		"stopped": func(p pair) *graph.Node { return p.Try(nodes.Add(p.square(p.a), p.Try(nodes.StopGradient(p.b)))) },
		"in the other mode": func(p pair) *graph.Node {
			var other *graph.Node
			p.Recompute(func() { other = p.square(p.Try(nodes.Sin(p.b))) })
			return p.Try(graph.Apply(op.If{}, p.square(p.a), other, p.Training()))
		},
	}
	for name, loss := range losses {
		for _, method := range methods {
			for _, accumulate := range []int{0, 3} {
				p, o := newPair(t), optim.Options{Method: method, Rate: 0.01, Decay: 0.1, Accumulate: accumulate}
				p.run(6, nil, p.minimise(loss(p), o))
				require.Equal(t, 2.0, p.value(p.b), name, method)
				require.Less(t, p.value(p.a), 2.0)
				require.Equal(t, alone(t, o, 6), p.value(p.a), name, method)
			}
		}
	}
}

func TestAGradientThatHappensToBeZeroStillDecays(t *testing.T) {
	p := newPair(t)
	loss := p.Try(nodes.ReLU(p.Try(nodes.Scale(p.b, -1))))
	p.run(1, nil, p.minimise(loss, optim.Options{Method: optim.SGD{}, Rate: 0.5, Decay: 0.5}))
	require.Equal(t, []float64{2, 1.5}, []float64{p.value(p.a), p.value(p.b)})
}

func TestAUsersGradientsCountUnlessTheyOnlyScaleAMissingOne(t *testing.T) {
	for want, change := range map[float64]func(gradient, param *graph.Expr) *graph.Expr{
		2:    func(gradient, _ *graph.Expr) *graph.Expr { return gradient.Scale(3) },
		0.5:  func(gradient, param *graph.Expr) *graph.Expr { return gradient.Add(param) },
		-0.5: func(_, param *graph.Expr) *graph.Expr { return param.Scale(2) },
	} {
		p := newPair(t)
		gradients := func(loss *graph.Expr, params []*graph.Expr) ([]*graph.Expr, error) {
			gradients, err := autodiff.Gradients(loss, params)
			gradients[1] = change(gradients[1], params[1])
			return gradients, err
		}
		p.run(1, nil, p.minimise(p.square(p.a), optim.Options{Method: optim.SGD{}, Rate: 0.5, Decay: 0.5, Gradients: gradients}))
		require.Equal(t, want, p.value(p.b))
	}
}

// As in PyTorch, each parameter goes as it would if the steps without it had never been.
func TestBranchesThatTakeTurnsAreTrainedApart(t *testing.T) {
	for _, method := range methods {
		p, o := newPair(t), optim.Options{Method: method, Rate: 0.01, Decay: 0.1}
		task := p.InputOf("task", tensor.New(tensor.FromScalar(int32(1))))
		step := p.minimise(p.Try(graph.Apply(op.If{}, p.square(p.a), p.square(p.b), task)), o)
		for _, choice := range []int32{1, 1, 0, 1, 0, 1, 1} {
			p.run(1, exec.Feed{task: gorgonia.NewI32(choice)}, step)
		}
		require.Equal(t, []float64{alone(t, o, 5), alone(t, o, 2)}, []float64{p.value(p.a), p.value(p.b)}, method)
	}
}

func TestAGradientInAnyAccumulatedRunIsApplied(t *testing.T) {
	p := newPair(t)
	loss := p.Try(graph.Apply(op.If{}, p.square(p.a), p.square(p.b), p.Training()))
	step := p.minimise(loss, optim.Options{Method: optim.SGD{}, Rate: 0.25, Decay: 1, Accumulate: 2})
	for _, training := range []bool{true, false, false, false} {
		p.SetTraining(training)
		p.run(1, nil, step)
	}
	require.Equal(t, []float64{1, 0.25}, []float64{p.value(p.a), p.value(p.b)})
}

func TestFreezingHoldsUnderAnOptimiserThatWasBuiltBefore(t *testing.T) {
	for _, method := range methods {
		for _, accumulate := range []int{1, 2} {
			p, o := newPair(t), optim.Options{Method: method, Rate: 0.01, Decay: 0.1, Accumulate: accumulate}
			step := p.minimise(p.sumOfSquares(), o)
			p.run(2, nil, step)
			require.NoError(t, p.Freeze(p.b))
			p.run(4, nil, step)
			require.Equal(t, alone(t, o, 2), p.value(p.b), method)

			require.NoError(t, p.SetRole(graph.Parameter, p.b))
			p.run(2, nil, step)
			require.Equal(t, []float64{alone(t, o, 8), alone(t, o, 4)}, []float64{p.value(p.a), p.value(p.b)}, method)

			// The count of skipped steps survives in a checkpoint.
			path, resumed := filepath.Join(t.TempDir(), "checkpoint"), newPair(t)
			step = resumed.minimise(resumed.sumOfSquares(), o)
			require.NoError(t, p.Save(path, nil))
			_, err := resumed.Load(path)
			require.NoError(t, err)
			resumed.run(2, nil, step)
			require.Equal(t, alone(t, o, 6), resumed.value(resumed.b), method)
		}
	}
}

func TestAFrozenParameterAddsNothingToTheNorm(t *testing.T) {
	p := newPair(t)
	step := p.minimise(p.sumOfSquares(), optim.Options{Method: optim.SGD{}, Rate: 1, ClipNorm: 1})
	require.NoError(t, p.Freeze(p.b))
	p.run(1, nil, step)
	require.InDelta(t, 1, p.value(p.a), 1e-6)
}

func TestAssigningToAFrozenParameterIsAnError(t *testing.T) {
	p := newPair(t)
	assignment := p.Try(nodes.Assign(p.a, p.square(p.b)))
	require.NoError(t, p.Freeze(p.a))
	_, err := p.machine.Run(t.Context(), nil, assignment)
	require.ErrorContains(t, err, `frozen parameter "a" cannot be changed`)
	_, err = nodes.Assign(p.Try(nodes.Reshape(p.a)), p.Try(nodes.Reshape(p.b)))
	require.ErrorContains(t, err, `frozen parameter "a" cannot be changed`)
	require.Equal(t, 2.0, p.value(p.a))

	require.NoError(t, p.SetRole(graph.State, p.a))
	p.run(1, nil, assignment)
	require.Equal(t, 4.0, p.value(p.a))
}

func TestTwoOptimisersOfOneParameterBothApplyInTheOrderOfBuilding(t *testing.T) {
	p := newPair(t)
	loss := p.square(p.a)
	first := p.minimise(loss, optim.Options{Method: optim.SGD{}, Rate: 0.25})
	second := p.minimise(loss, optim.Options{Method: optim.SGD{}, Rate: 0.125, Decay: 1})
	p.run(1, nil, second, first)
	require.Equal(t, 1-0.125*(4+1), p.value(p.a), "both gradients are from before the run")
}

func TestAnOrdinaryStepHoldsNothingForSkipping(t *testing.T) {
	p := newPair(t)
	step := p.minimise(p.Try(nodes.Dropout(p.square(p.a), 0.5)), optim.Options{Rate: 1})
	placement, err := p.machine.Placement(nil, step)
	require.NoError(t, err)
	ops := fmt.Sprint(placement.Partitions[0].Ops)
	require.Equal(t, 1, strings.Count(ops, "adam"), ops)
	require.Equal(t, 2, strings.Count(ops, "assign"), "the counts of steps and of draws: %s", ops)
}

func TestAnAssignmentBesideAnotherUpdateIsAnError(t *testing.T) {
	p := newPair(t)
	before := p.Try(nodes.Assign(p.a, p.square(p.b)))
	step := p.minimise(p.square(p.a), optim.Options{Rate: 1})
	after := p.Try(nodes.Assign(p.a, p.Try(nodes.Clamp(p.a, -1, 1))))
	for _, fetch := range [][]*graph.Node{{before, step}, {step, after}, {before, after}} {
		_, err := p.machine.Run(t.Context(), nil, fetch...)
		require.ErrorContains(t, err, `parameter "a" is changed twice in one run`)
		require.Equal(t, 2.0, p.value(p.a))
	}
	p.run(1, nil, after, after)
	require.Equal(t, 1.0, p.value(p.a))
}
