package graph_test

import (
	"fmt"
	"hash/fnv"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

func eval(t *testing.T, n *graph.Node) []float64 {
	t.Helper()
	value, err := exec.Eval(n, nil)
	require.NoError(t, err)
	return testkit.Values(t, value)
}

func TestNodesThatGorgoniaWouldMergeStayApart(t *testing.T) {
	g := graph.New()
	long, other := make([]float64, 1000), make([]float64, 1000)
	other[500] = 1
	x := g.Const(testkit.Tensor([]float64{1, 2}, 2))
	pairs := [][2]*graph.Node{
		{g.Const(testkit.Tensor(long, 1000)), g.Const(testkit.Tensor(other, 1000))},
		{g.Const(testkit.Tensor([]float32{0.1}, 1)), g.Const(testkit.Tensor([]float64{0.1}, 1))},
		{g.Try(nodes.Softmax(x, 0)), g.Try(nodes.LogSoftmax(x, 0))},
		{g.Try(nodes.Dropout(x, 1e-9)), g.Try(nodes.Dropout(x, 2e-9))},
		{g.Param("a", graph.Normal(1), tensor.Float32, 2), g.Param("b", graph.Normal(1), tensor.Float32, 2)},
	}
	require.NoError(t, gorgonia.NewTapeMachine(g.ExprGraph).RunAll())
	for _, pair := range pairs {
		require.NotEqual(t, testkit.Values(t, pair[0].Value()), testkit.Values(t, pair[1].Value()))
		require.NotEqual(t, eval(t, pair[0]), eval(t, pair[1]))
	}
}

func TestNamesMustBeUnique(t *testing.T) {
	for _, name := range []string{"", "ours", "theirs"} {
		g := graph.New()
		g.Input("ours", tensor.Float32, 2)
		gorgonia.NewVector(g.ExprGraph, tensor.Float32, gorgonia.WithShape(2), gorgonia.WithName("theirs"))
		_, err := nodes.Exp(g.Try(nodes.Neg(g.Input(name, tensor.Float32, 2))))
		require.ErrorContains(t, err, fmt.Sprintf("input %q: every input and parameter needs a name of its own", name))
		require.Equal(t, err, g.Err())
	}
}

func TestCollidingHashesDoNotMergeNodes(t *testing.T) {
	// Two inputs whose hashes are equal give equal hashes to what Gorgonia builds on them.
	seen, names := map[uint32]string{}, [2]string{}
	for i := 0; names[0] == ""; i++ {
		name := fmt.Sprintf("%x", uint64(i)*0x9e3779b97f4a7c15)
		h := fnv.New32a()
		_, _ = fmt.Fprintf(h, "%v%v%s\x00", tensor.Float64, tensor.ScalarShape(), name)
		names, seen[h.Sum32()] = [2]string{seen[h.Sum32()], name}, name
	}
	g := graph.New()
	a, b := g.Param(names[0], graph.Fill(1), tensor.Float64), g.Param(names[1], graph.Fill(2), tensor.Float64)
	require.Equal(t, a.Hashcode(), b.Hashcode())
	require.Same(t, gorgonia.Must(gorgonia.Square(a)), gorgonia.Must(gorgonia.Square(b)), "the trap")
	require.Equal(t, []float64{-1}, eval(t, g.Try(nodes.Neg(a))))
	require.Equal(t, []float64{-2}, eval(t, g.Try(nodes.Neg(b))))
}

func TestInitialisersFollowSeedAndNameAlone(t *testing.T) {
	draw := func(seed uint64, before bool) []float64 {
		g := graph.New()
		g.Seed(seed)
		if before {
			g.Param("earlier", graph.He, tensor.Float32, 5)
		}
		return eval(t, g.Param("w", graph.He, tensor.Float32, 100, 8, 5, 5))
	}
	first := draw(1, false)
	require.Equal(t, first, draw(1, true))
	require.NotEqual(t, first, draw(2, false))
	variance := func(values []float64) (v float64) {
		for _, x := range values {
			v += x * x / float64(len(values))
		}
		return v
	}
	require.InEpsilon(t, 2.0/200, variance(first), 0.05)
	require.InEpsilon(t, 2.0/400, variance(eval(t, graph.New().Param("w", graph.Glorot, tensor.Float64, 100, 300))), 0.05)
}

func TestAnnotations(t *testing.T) {
	g := graph.New()
	x := g.Input("x", tensor.Float32, 2)
	var first, second *graph.Node
	g.On("cuda:0", func() {
		g.On("npu", func() { first = g.Try(nodes.Exp(x)) })
		second = g.Try(nodes.Exp(x))
	})
	theirs := gorgonia.Must(gorgonia.Sin(x))
	require.NoError(t, g.Place("cpu", theirs))
	exprs, err := graph.Wrap(x.Graph()).Exprs(first, second, theirs, g.Try(nodes.Exp(x)))
	require.NoError(t, err)
	for i, want := range []string{"npu", "cuda:0", "cpu", ""} {
		require.Equal(t, want, exprs[i].Origin.Device)
	}
}

func TestADeadGraphIsCollected(t *testing.T) {
	dead := func() weak.Pointer[gorgonia.ExprGraph] {
		g := graph.New()
		y := gorgonia.Must(gorgonia.SoftMax(g.Try(nodes.Exp(g.Param("x", graph.Zeros, tensor.Float32, 2, 2)))))
		require.NoError(t, g.Place("cpu", y))
		eval(t, y)
		return weak.Make(g.ExprGraph)
	}()
	require.Eventually(t, func() bool {
		runtime.GC()
		return dead.Value() == nil
	}, time.Minute, time.Millisecond)
}

func TestViewsAndAxesOfLengthOneOnEveryMachine(t *testing.T) {
	turned := func() tensor.Tensor {
		v := testkit.Tensor([]float64{1, 4, 2, 5, 3, 6}, 3, 2)
		require.NoError(t, v.T())
		return v
	}
	cut := func(slices ...tensor.Slice) tensor.Tensor {
		v, err := testkit.Tensor([]float64{0, 1, 2, 3, 0, 4, 5, 6}, 2, 4).Slice(slices...)
		require.NoError(t, err)
		return v
	}
	for _, c := range []struct {
		value func() tensor.Tensor
		want  []float64
	}{
		{turned, []float64{1, 2, 3, 4, 5, 6}},
		{func() tensor.Tensor { return cut(nil, gorgonia.S(1, 4)) }, []float64{1, 2, 3, 4, 5, 6}},
		{func() tensor.Tensor { return cut(nil, gorgonia.S(2)) }, []float64{2, 5}},
		{func() tensor.Tensor { return testkit.Tensor([]float64{3}, 1, 1, 1, 1) }, []float64{3}},
		{func() tensor.Tensor { return testkit.Tensor([]float64{3, 4}, 2, 1) }, []float64{3, 4}},
	} {
		for _, machine := range []string{"executor", "tape", "lisp"} {
			g, value := graph.New(), c.value()
			x := g.Input("x", tensor.Float64, value.Shape()...)
			require.NoError(t, gorgonia.Let(x, value))
			cost := g.Try(nodes.Scale(g.Try(nodes.Sum(g.Try(nodes.Square(x)), nodes.ReduceOptions{})), 0.5))
			require.NoError(t, machineFor(t, machine, cost, x).RunAll(), machine)
			gradient, err := x.Grad()
			require.NoError(t, err)
			require.Equal(t, c.want, testkit.Values(t, gradient), machine)
		}
	}
}

// machineFor returns a machine that leaves the cost's gradients on the nodes.
func machineFor(t *testing.T, name string, cost *graph.Node, wrt ...*graph.Node) gorgonia.VM {
	if name == "lisp" {
		return gorgonia.NewLispMachine(cost.Graph())
	}
	if wrt[0].Deriv() == nil {
		_, err := gorgonia.Grad(cost, wrt...)
		require.NoError(t, err)
	}
	if name == "tape" {
		return gorgonia.NewTapeMachine(cost.Graph(), gorgonia.BindDualValues(wrt...))
	}
	return exec.NewVM(cost.Graph(), gorgonia.BindDualValues(wrt...))
}

func TestStockSolversTrainOurNodesAlikeOnEveryMachine(t *testing.T) {
	trained := map[string][]float64{}
	for _, machine := range []string{"executor", "tape", "lisp"} {
		g := graph.New()
		w := g.Param("w", graph.He, tensor.Float64, 2, 3, 3, 3)
		features := g.Try(nodes.Conv2D(g.Const(testkit.Random[float64](1, 1, 3, 6, 6)), w, nil, nodes.ConvOptions{}))
		cost := gorgonia.Must(gorgonia.Mean(gorgonia.Must(gorgonia.Square(g.Try(nodes.Flatten(
			g.Try(nodes.Correlation(features, gorgonia.Must(gorgonia.Tanh(features)), nodes.CorrelationOptions{Pad: 1, MaxDisplacement: 1}))))))))
		before, solver := eval(t, cost)[0], gorgonia.NewAdamSolver(gorgonia.WithLearnRate(0.02))
		for range 20 {
			require.NoError(t, machineFor(t, machine, cost, w).RunAll(), machine)
			require.NoError(t, solver.Step(gorgonia.NodesToValueGrads(gorgonia.Nodes{w})))
		}
		require.Less(t, eval(t, cost)[0], before/4, machine)
		trained[machine] = testkit.Values(t, w.Value())
		testkit.Close(t, trained["executor"], trained[machine], 1e-9, machine)
	}
}

func TestGorgoniasMachinesRefuseAnotherSize(t *testing.T) {
	g := graph.New()
	size := g.InputOf("size", testkit.Tensor([]int32{4, 4}, 2))
	g.Try(nodes.Interpolate(g.Const(testkit.Random[float32](1, 1, 1, 2, 2)), nodes.InterpolateOptions{SizeNode: size}))
	require.NoError(t, gorgonia.Let(size, testkit.Tensor([]int32{5, 4}, 2)))
	require.ErrorContains(t, gorgonia.NewTapeMachine(g.ExprGraph).RunAll(), "only as it was built")
}

func TestABrokenOpIsAnError(t *testing.T) {
	x := graph.New().Input("x", tensor.Float32, 2)
	_, err := graph.Apply(graph.Custom{
		Label:   "pair",
		Shape:   func(in []ir.Shape) (ir.Shape, error) { return in[1], nil },
		Forward: func(graph.Array, []graph.Array) error { return nil },
	}, x)
	require.ErrorContains(t, err, "pair: its Shape panics: runtime error: index out of range")
	_, err = graph.Apply(nil, x)
	require.ErrorContains(t, err, "the op is nil")
}
