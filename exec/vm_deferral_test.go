package exec_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/internal/testkit"
)

// largeModel is too large for a run to publish its inner gradients unasked.
type largeModel struct {
	g                           *G.ExprGraph
	x, w, convolved, normalised *G.Node
	dropped                     *G.Node
	norm                        *G.BatchNormOp
}

func newLargeModel(t *testing.T) (m largeModel) {
	m.g = G.NewGraph()
	m.x = variableOf(m.g, "x", testkit.Random[float64](1, 4, 2, 64, 64))
	m.w = variableOf(m.g, "w", testkit.Random[float64](2, 3, 2, 3, 3))
	ones := []int{1, 1}
	m.convolved = must(G.Conv2d(m.x, m.w, tensor.Shape{3, 3}, ones, ones, ones))
	scale, bias := variableOf(m.g, "scale", testkit.Random[float64](3, 1, 3, 1, 1)), variableOf(m.g, "bias", testkit.Random[float64](4, 1, 3, 1, 1))
	var err error
	m.normalised, _, _, m.norm, err = G.BatchNorm(must(G.Rectify(m.convolved)), scale, bias, 0.5, 1e-5)
	require.NoError(t, err)
	m.dropped = must(G.Dropout(m.normalised, 0.5))
	return m
}

func TestDeferredValuesAreThoseOfTheirRun(t *testing.T) {
	m := newLargeModel(t)
	differentiate(t, must(G.Sum(must(G.Square(m.dropped)))), m.w)
	vm := exec.NewVM(m.g, G.BindDualValues(m.w))
	runOnce(t, vm)
	gradient, convolved, dropped := gradientOf(t, m.normalised), m.convolved.Value(), testkit.Values(t, m.dropped.Value())
	require.NotEqual(t, "*tensor.Dense", fmt.Sprintf("%T", gradient), "this test needs a deferred value")

	// Everything that the values came from changes before they are read.
	require.NoError(t, G.NewVanillaSolver(G.WithLearnRate(1)).Step(G.NodesToValueGrads(G.Nodes{m.w})))
	m.x.Value().(*tensor.Dense).Float64s()[0] = 100
	m.dropped.Value().(*tensor.Dense).Zero()
	runOnce(t, vm)
	require.NoError(t, m.norm.SetTraining(false))
	require.NoError(t, m.dropped.Op().(G.TrainModeOp).SetTraining(false))
	mean, _ := m.norm.Stats()
	meanBefore := testkit.Values(t, mean)

	for i := range dropped {
		dropped[i] *= 4 // That is 2y for the square, over the share that the dropout keeps.
	}
	testkit.Close(t, dropped, gradient.Data().([]float64), 1e-12)
	original := newLargeModel(t)
	want, err := exec.Eval(original.convolved, nil)
	require.NoError(t, err)
	clone, err := G.CloneValue(convolved)
	require.NoError(t, err)
	testkit.Close(t, want.Float64s(), clone.(*tensor.Dense).Float64s(), 1e-12)
	require.True(t, G.ValueEq(convolved, clone))
	require.Equal(t, fmt.Sprint(clone), fmt.Sprint(convolved))
	require.Equal(t, meanBefore, testkit.Values(t, mean), "reading a value must repeat no update")

	runOnce(t, vm)
	require.IsType(t, want, gradientOf(t, m.normalised), "what has been read is published from then on")
}

func TestTraceExecDefersNothingThatAProgramCanHold(t *testing.T) {
	m := newLargeModel(t)
	differentiate(t, must(G.Sum(must(G.Square(m.dropped)))), m.w)
	runOnce(t, exec.NewVM(m.g, G.TraceExec()))
	for _, value := range []G.Value{m.convolved.Value(), gradientOf(t, m.convolved), gradientOf(t, m.normalised)} {
		require.IsType(t, new(tensor.Dense), value)
	}
}

func TestADeferredValueAsAnInput(t *testing.T) {
	m := newLargeModel(t)
	fed := G.NewTensor(m.g, G.Float64, 4, G.WithName("fed"), G.WithShape(m.convolved.Shape()...), G.WithInit(G.Zeroes()))
	negated := must(G.Neg(fed))
	vm := exec.NewVM(m.g)
	runOnce(t, vm)
	require.NoError(t, vm.Let(fed, m.convolved.Value()))
	runOnce(t, vm)
	require.Equal(t, -testkit.Values(t, m.convolved.Value())[7], testkit.Values(t, negated.Value())[7])
}

func TestADeferredValueKeepsTheSliceOfItsRun(t *testing.T) {
	g := G.NewGraph()
	x := variableOf(g, "x", testkit.Tensor([]float64{1, 2, 3, 4}, 2, 2))
	doubled := must(G.Add(x, x))
	row := must(G.Slice(doubled, G.S(0)))
	differentiate(t, must(G.Sum(must(G.Square(row)))), x)
	runOnce(t, exec.NewVM(g, G.BindDualValues(x)))
	require.NoError(t, G.UnsafeLet(row, G.S(1)))
	require.Equal(t, []float64{4, 8, 0, 0}, gradientOf(t, doubled).Data())
}

func TestAGraphWithDeferredValuesCanBeClonedAndDrawn(t *testing.T) {
	m := newLargeModel(t)
	cost := must(G.Sum(must(G.Sin(m.normalised))))
	G.WithName("cost")(cost)
	differentiate(t, cost, m.w)
	runOnce(t, exec.NewVM(m.g, G.BindDualValues(m.w)))
	require.Contains(t, m.g.ToDot(), "cost")
	clone := m.g.Clone().(*G.ExprGraph)
	clone.UnbindAllNonInputs()
	runOnce(t, exec.NewVM(clone))
	require.InDelta(t, cost.Value().Data(), clone.ByName("cost")[0].Value().Data(), 1e-9)
}
