package autodiff_test

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

type list = []*graph.Node

func eval(t *testing.T, n *graph.Node) []float64 {
	value, err := exec.Eval(n, nil)
	require.NoError(t, err)
	return testkit.Values(t, value)
}

func grad(t *testing.T, loss *graph.Node, wrt ...*graph.Node) list {
	gradients, err := autodiff.Grad(loss, wrt...)
	require.NoError(t, err)
	return gradients
}

func TestAnyOrder(t *testing.T) {
	g := graph.New()
	x := g.Param("x", graph.Fill(0.7), tensor.Float64)
	y := g.Try(nodes.Mul(x, g.Try(nodes.Exp(x))))
	for order := 1.0; order <= 5; order++ {
		y = grad(t, y, x)[0]
		testkit.Close(t, []float64{(0.7 + order) * math.Exp(0.7)}, eval(t, y), 1e-12)
	}
}

func TestProductsWithTheJacobian(t *testing.T) {
	g := graph.New()
	vector := func(values ...float64) *graph.Node { return g.Const(testkit.Tensor(values, 1, len(values))) }
	x := vector(1, 2)
	y := g.Try(nodes.MatMul(g.Try(nodes.Square(x)), g.Const(testkit.Tensor([]float64{1, 2, 3, 4, 5, 6}, 2, 3)))) // the Jacobian is [[2 16] [4 20] [6 24]]
	pulled, err := autodiff.VJP(list{y}, list{vector(1, 0, -1)}, list{x})
	require.NoError(t, err)
	require.Equal(t, []float64{-4, -8}, eval(t, pulled[0]))
	pushed, err := autodiff.JVP(list{y}, list{x}, list{vector(1, 10)})
	require.NoError(t, err)
	require.Equal(t, []float64{162, 204, 246}, eval(t, pushed[0]))
}

func TestSeveralGradientsOnOneGraph(t *testing.T) {
	g := graph.New()
	x, unused := g.Param("x", graph.Fill(3), tensor.Float64), g.Param("unused", graph.Fill(1), tensor.Float64, 2)
	square := g.Try(nodes.Square(x))
	first := grad(t, square, x, unused)
	second := grad(t, g.Try(nodes.Mul(square, g.Try(autodiff.StopGradient(x)))), x, square)
	for want, n := range map[float64]*graph.Node{6: first[0], 0: first[1], 18: second[0], 3: second[1]} {
		require.Equal(t, want, eval(t, n)[0])
	}
}

func TestBroadcastingIsUndoneAtShapesOtherThanTheFirst(t *testing.T) {
	g := graph.New()
	x, bias := g.Input("x", tensor.Float64, 1, 2), g.Param("bias", graph.Zeros, tensor.Float64, 1, 2)
	gradient := grad(t, g.Try(nodes.Sum(g.Try(nodes.Add(x, bias)), nodes.ReduceOptions{})), bias)[0]
	value, err := exec.Eval(gradient, exec.Feed{x: testkit.Random[float64](1, 5, 2)})
	require.NoError(t, err)
	require.Equal(t, []float64{5, 5}, value.Data())
}

func TestGradientsAreLinearInTheGraphAndOnItsDevices(t *testing.T) {
	added := func(depth int) int {
		g := graph.New()
		x := g.Param("x", graph.Fill(1), tensor.Float32)
		y := x
		g.On("cuda:1", func() {
			for range depth { // 2^depth paths
				y = g.Try(nodes.Add(y, y))
			}
		})
		before := len(g.AllNodes())
		exprs, err := g.Exprs(grad(t, y, x)...)
		require.NoError(t, err)
		require.Equal(t, "cuda:1", exprs[0].Device())
		return len(g.AllNodes()) - before
	}
	require.Equal(t, added(200)-added(100), added(300)-added(200))
}

func TestRecomputationSavesMemoryAndChangesNoValue(t *testing.T) {
	run := func(scope func(*graph.Graph, func())) (values [][]float64, arena int) {
		g := graph.New()
		x := g.InputOf("x", testkit.Random[float32](1, 2, 8, 32, 32))
		for span := range 5 {
			scope(g, func() {
				for i := range 5 {
					x = nn.Sequential{&nn.Conv2D{Name: fmt.Sprint(span, i), Out: 8, Kernel: 3, Padding: 1}, nn.Func(nodes.Tanh)}.Apply(x)
				}
				x = nn.Sequential{&nn.BatchNorm{Name: fmt.Sprint(span)}, nn.Dropout(0.1)}.Apply(x)
			})
		}
		gradients := grad(t, g.Try(nodes.Norm(x, nodes.ReduceOptions{})), g.Params()...)
		m, err := exec.New(g)
		require.NoError(t, err)
		var plan strings.Builder
		require.NoError(t, m.Explain(&plan, nil, gradients...))
		arena, err = strconv.Atoi(regexp.MustCompile(`arena: (\d+)`).FindStringSubmatch(plan.String())[1])
		require.NoError(t, err)
		results, err := m.Run(context.Background(), nil, gradients...)
		require.NoError(t, err)
		for _, result := range results {
			values = append(values, testkit.Values(t, result))
		}
		for _, state := range g.Leaves(graph.State) {
			values = append(values, testkit.Values(t, state.Value()))
		}
		return values, arena
	}
	kept, large := run(func(_ *graph.Graph, build func()) { build() })
	recomputed, small := run((*graph.Graph).Recompute)
	require.Equal(t, kept, recomputed)
	require.Less(t, small, large*2/3)
}

func TestErrors(t *testing.T) {
	g := graph.New()
	x, count := g.Input("x", tensor.Float32, 2), g.Input("count", tensor.Int32, 2)
	_, err := autodiff.Grad(x, x)
	require.ErrorContains(t, err, "must have one element")
	_, err = autodiff.VJP(list{x}, list{x}, list{count})
	require.ErrorContains(t, err, `input "count" is int32[2], which has no gradient`)
	_, err = autodiff.VJP(list{x}, list{count}, list{x})
	require.ErrorContains(t, err, "a vector of int32[2] was given")
	_, err = autodiff.JVP(list{x}, list{x}, list{x, x})
	require.ErrorContains(t, err, "2 vectors were given for 1 nodes")
}
