package exec_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nodes"
)

// trainStock runs a program that knows only Gorgonia, on built-ins that its tape
// machine gets right, and returns all that the program can see.
func trainStock(t *testing.T, dual bool, solver G.Solver, newVM func(*G.ExprGraph, ...G.VMOpt) G.VM) (seen []float64) {
	g := G.NewGraph()
	variable := func(name string, seed uint64, shape ...int) *G.Node {
		return G.NewTensor(g, G.Float64, len(shape), G.WithShape(shape...), G.WithName(name), G.WithValue(testkit.Random[float64](seed, shape...)))
	}
	x, target := G.NewTensor(g, G.Float64, 4, G.WithShape(4, 2, 6, 6), G.WithName("x")), G.NewMatrix(g, G.Float64, G.WithShape(4, 3), G.WithName("y"))
	weights := G.Nodes{variable("w0", 1, 3, 2, 3, 3), variable("w1", 2, 27, 3), variable("b", 3, 1, 3), G.NewScalar(g, G.Float64, G.WithName("gain"), G.WithValue(0.1))}
	features := must(G.Rectify(must(G.Conv2d(x, weights[0], tensor.Shape{3, 3}, []int{1, 1}, []int{1, 1}, []int{1, 1}))))
	pooled := must(G.Reshape(must(G.MaxPool2D(features, tensor.Shape{2, 2}, []int{0, 0}, []int{2, 2})), tensor.Shape{4, 27}))
	prediction := must(G.Tanh(must(G.Mul(weights[3], must(G.BroadcastAdd(must(G.Mul(pooled, weights[1])), weights[2], nil, []byte{0}))))))
	cost := must(G.Mean(must(G.Square(must(G.Sub(prediction, target))))))
	var predicted, paid G.Value
	G.Read(prediction, &predicted)
	G.Read(cost, &paid)
	_, err := G.Grad(cost, weights...)
	require.NoError(t, err)
	var options []G.VMOpt
	if dual {
		options = append(options, G.BindDualValues(weights...))
	}
	vm := newVM(g, options...)
	for step := range uint64(6) {
		require.NoError(t, G.Let(x, testkit.Random[float64](10+step, 4, 2, 6, 6)))
		require.NoError(t, G.Let(target, testkit.Random[float64](20+step, 4, 3)))
		require.NoError(t, vm.RunAll())
		for _, v := range []G.Value{paid, predicted, cost.Value()} {
			seen = append(seen, testkit.Values(t, v)...)
		}
		for _, w := range weights {
			gradient, err := w.Grad()
			require.NoError(t, err)
			seen = append(append(seen, testkit.Values(t, gradient)...), testkit.Values(t, w.Value())...)
		}
		if step != 2 { // with dual values, this step's gradients add to the next one's
			require.NoError(t, solver.Step(G.NodesToValueGrads(weights)))
		}
		vm.Reset()
	}
	require.NoError(t, vm.Close())
	return seen
}

func TestOneLineMovesAProgramFromTheTapeMachine(t *testing.T) {
	for name, solver := range map[string]func() G.Solver{
		"vanilla":  func() G.Solver { return G.NewVanillaSolver(G.WithLearnRate(0.05)) },
		"momentum": func() G.Solver { return G.NewMomentum(G.WithLearnRate(0.05)) },
		"adam":     func() G.Solver { return G.NewAdamSolver(G.WithLearnRate(0.05)) },
		"rmsprop":  func() G.Solver { return G.NewRMSPropSolver(G.WithLearnRate(0.01)) },
	} {
		for _, dual := range []bool{true, false} {
			before := trainStock(t, dual, solver(), func(g *G.ExprGraph, o ...G.VMOpt) G.VM { return G.NewTapeMachine(g, o...) })
			after := trainStock(t, dual, solver(), func(g *G.ExprGraph, o ...G.VMOpt) G.VM { return exec.NewVM(g, o...) })
			testkit.Close(t, before, after, 1e-9, name, dual)
		}
	}
}

func TestNodesBuiltOnGorgoniasGradients(t *testing.T) {
	g := G.NewGraph()
	x := G.NewScalar(g, G.Float64, G.WithName("x"), G.WithValue(4.0))
	inner := must(G.InverseSqrt(x))
	gradients, err := G.Grad(must(G.Mul(inner, G.NewConstant(16.0))), x)
	require.NoError(t, err)
	var read G.Value
	G.Read(gradients[0], &read)
	G.Set(x, must(G.Sub(x, gradients[0])))
	require.NoError(t, exec.NewVM(g).RunAll())
	require.Equal(t, []any{0.5, -1.0, 5.0}, []any{inner.Value().Data(), read.Data(), x.Value().Data()})
}

func TestTheVMReportsErrors(t *testing.T) {
	require.ErrorContains(t, exec.NewVM(nil).RunAll(), "nil")
	g := G.NewGraph()
	x := G.NewScalar(g, G.Float64, G.WithName("x"))
	must(G.Log(x))
	vm := exec.NewVM(g, G.WithNaNWatch())
	require.ErrorContains(t, vm.RunAll(), `input "x" has no value`)
	require.NoError(t, vm.Let(x, -1.0))
	require.ErrorIs(t, vm.RunAll(), exec.ErrNotFinite)
	require.NoError(t, vm.Let(x, 1.0))
	require.NoError(t, vm.RunAll())
}

func TestAValueFedBackAsState(t *testing.T) {
	g := G.NewGraph()
	state := G.NewMatrix(g, G.Float64, G.WithName("state"), G.WithValue(testkit.Tensor([]float64{1, 1, 0, 1}, 2, 2)))
	next := must(G.Mul(state, state))
	vm := exec.NewVM(g)
	for range 3 {
		require.NoError(t, vm.RunAll())
		require.NoError(t, G.Let(state, next.Value()))
	}
	require.Equal(t, []float64{1, 8, 0, 1}, next.Value().Data())
}

func TestAMetricAddedAfterTheGradientHasItsValue(t *testing.T) {
	g := G.NewGraph()
	x := G.NewScalar(g, G.Float64, G.WithName("x"), G.WithValue(3.0))
	cost := must(G.Square(x))
	_, err := G.Grad(cost, x)
	require.NoError(t, err)
	metric := must(G.Sub(G.NewConstant(1.0), cost)) // the constant is the gradient's seed too
	require.NoError(t, exec.NewVM(g).RunAll())
	require.Equal(t, -8.0, metric.Value().Data())
}

func TestTheVMRefusesAnotherSize(t *testing.T) {
	g := graph.New()
	size := g.InputOf("size", testkit.Tensor([]int32{2, 2}, 2))
	g.Try(nodes.Interpolate(g.Const(testkit.Random[float32](1, 1, 1, 2, 2)), nodes.InterpolateOptions{SizeNode: size}))
	vm := exec.NewVM(g.ExprGraph)
	require.NoError(t, vm.RunAll())
	require.NoError(t, G.Let(size, testkit.Tensor([]int32{500, 500}, 2)))
	require.ErrorContains(t, vm.RunAll(), "expected shape")
}

func TestSubgraphsAndClones(t *testing.T) {
	g := graph.New()
	x, unbound := g.Param("x", graph.Fill(3), tensor.Float64, 2), g.Input("target", tensor.Float64, 2)
	prediction := must(G.Square(g.Try(nodes.Scale(x, 2))))
	_, err := G.Grad(must(G.Sum(must(G.Sub(prediction, unbound)))), x)
	require.NoError(t, err)
	require.NoError(t, exec.NewVM(g.ExactSubgraphRoots(prediction)).RunAll())
	require.Equal(t, []float64{36, 36}, prediction.Value().Data())

	g = graph.New()
	G.WithName("cost")(g.Try(nodes.Norm(g.Param("x", graph.Fill(3), tensor.Float64, 4), nodes.ReduceOptions{})))
	clone := g.Clone().(*G.ExprGraph)
	gradients, err := G.Grad(clone.ByName("cost")[0], clone.ByName("x")[0])
	require.NoError(t, err)
	require.NoError(t, exec.NewVM(clone).RunAll())
	require.Equal(t, []float64{0.5, 0.5, 0.5, 0.5}, gradients[0].Value().Data())
}
