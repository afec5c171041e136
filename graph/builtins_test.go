package graph_test

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/autodiff/gradcheck"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nodes"
)

var must = G.Must

type inputs struct{ *graph.Graph }

func (g inputs) x(shape ...int) *G.Node {
	return g.Param(g.FreshName("x"), graph.Uniform(0.5, 2), tensor.Float64, shape...)
}

func (g inputs) signed(shape ...int) *G.Node {
	return g.Param(g.FreshName("x"), graph.Normal(1), tensor.Float64, shape...)
}

// twins pairs a graph of built-ins with what it means, in eddy's ops.
type twins func(g inputs) (theirs, ours *G.Node)

func builtinCases() map[string]twins {
	image := func(g inputs) *G.Node { return g.signed(2, 3, 4, 6) }
	window := nodes.PoolOptions{Kernel: [2]int{3, 2}, Stride: [2]int{1, 2}, Padding: []int{1, 0}}
	cases := map[string]twins{
		"Conv2d": func(g inputs) (_, _ *G.Node) {
			x, w := image(g), g.signed(5, 3, 3, 2)
			return must(G.Conv2d(x, w, tensor.Shape{3, 2}, []int{1, 0}, []int{1, 2}, []int{1, 2})),
				must(nodes.Conv2D(x, w, nil, nodes.ConvOptions{Padding: [2]int{1, 0}, Stride: [2]int{1, 2}, Dilation: [2]int{1, 2}}))
		},
		"MaxPool2D": func(g inputs) (_, _ *G.Node) {
			x := image(g)
			return must(G.MaxPool2D(x, tensor.Shape{3, 2}, []int{1, 0}, []int{1, 2})), must(nodes.MaxPool2D(x, window))
		},
		"AveragePool2D": func(g inputs) (_, _ *G.Node) {
			x := image(g)
			return must(G.AveragePool2D(x, tensor.Shape{3, 2}, []int{1, 0}, []int{1, 2})), must(nodes.AvgPool2D(x, window))
		},
		"Upsample2D": func(g inputs) (_, _ *G.Node) {
			x := image(g)
			return must(G.Upsample2D(x, 3)), must(nodes.Interpolate(x, nodes.InterpolateOptions{Size: [2]int{12, 18}}))
		},
		"Mean over 2 and 3": func(g inputs) (_, _ *G.Node) {
			x := image(g)
			return must(G.Mean(x, 2, 3)), must(nodes.Mean(x, nodes.ReduceOptions{Axes: []int{2, 3}}))
		},
		"Broadcast along 2": func(g inputs) (_, _ *G.Node) {
			x, y := image(g), g.x(2, 3, 1, 6)
			return must(G.BroadcastHadamardProd(x, y, nil, []byte{2})), must(nodes.Mul(x, y))
		},
		"Concat and Reshape with fan-out": func(g inputs) (_, _ *G.Node) {
			x := g.x(2, 3)
			theirs, ours := must(G.Reshape(must(G.Concat(1, x, x)), tensor.Shape{3, 4})), must(nodes.Reshape(must(nodes.Concat(1, x, x)), 3, 4))
			return must(G.HadamardProd(theirs, theirs)), must(nodes.Square(ours))
		},
		"Slice": func(g inputs) (_, _ *G.Node) {
			x := g.x(3, 4, 6)
			cut := must(nodes.SliceStep(must(nodes.Slice(x, 0, 1, 2)), 2, 0, 6, 2))
			return must(G.Slice(x, G.S(1), nil, G.S(0, 6, 2))), must(nodes.Squeeze(cut, 0))
		},
		"Transpose": func(g inputs) (_, _ *G.Node) {
			x := image(g)
			return must(G.Transpose(x, 2, 0, 3, 1)), must(nodes.Transpose(x, 2, 0, 3, 1))
		},
		"Mul": func(g inputs) (_, _ *G.Node) {
			a, b := g.x(2, 3), g.x(3, 4)
			return must(G.Mul(a, b)), must(nodes.MatMul(a, b))
		},
		"Batched": func(g inputs) (_, _ *G.Node) {
			a, b := g.x(2, 2, 3), g.x(2, 3, 4)
			return must(G.BatchedMatMul(a, b)), must(nodes.MatMul(a, b))
		},
		"Matrix times vector": func(g inputs) (_, _ *G.Node) {
			a, v := g.x(3, 3), g.x(3)
			return must(G.Mul(a, v)), must(nodes.Sum(must(nodes.Mul(a, v)), nodes.ReduceOptions{Axes: []int{1}}))
		},
		"Vector times matrix": func(g inputs) (_, _ *G.Node) {
			a, v := g.x(3, 3), g.x(3)
			return must(G.Mul(v, a)), must(nodes.Reshape(must(nodes.MatMul(must(nodes.Reshape(v, 1, 3)), a)), 3))
		},
		"Dot": func(g inputs) (_, _ *G.Node) {
			a, b := g.x(3), g.x(3)
			return must(G.Mul(a, b)), must(nodes.Sum(must(nodes.Mul(a, b)), nodes.ReduceOptions{}))
		},
		"Outer": func(g inputs) (_, _ *G.Node) {
			a, b := g.x(3), g.x(3)
			return must(G.OuterProd(a, b)), must(nodes.Mul(must(nodes.Reshape(a, 3, 1)), b))
		},
		"SoftMax": func(g inputs) (_, _ *G.Node) { x := g.x(2, 3); return must(G.SoftMax(x, 0)), must(nodes.Softmax(x, 0)) },
		"LogSoftMax": func(g inputs) (_, _ *G.Node) {
			x := g.x(2, 3)
			return must(G.LogSoftMax(x)), must(nodes.LogSoftmax(x, 1))
		},
		"Log of SoftMax": func(g inputs) (_, _ *G.Node) {
			x := g.x(2, 3)
			return must(G.Log(must(G.SoftMax(x)))), must(nodes.LogSoftmax(x, 1))
		},
		"ByIndices": func(g inputs) (_, _ *G.Node) {
			x, indices := image(g), g.InputOf("indices", testkit.Tensor([]int64{2, 0, 2, 3, 1}, 5))
			theirs := G.NewVector(g.ExprGraph, G.Int, G.WithName("ints"), G.WithValue(tensor.New(tensor.WithBacking([]int{2, 0, 2, 3, 1}))))
			return must(G.ByIndices(x, theirs, 2)), must(nodes.IndexSelect(x, indices, 2))
		},
		"Tensordot": func(g inputs) (_, _ *G.Node) {
			a, b := g.x(3, 2, 4), g.x(4, 5, 3)
			rows := must(nodes.Reshape(must(nodes.Transpose(a, 1, 0, 2)), 2, 12))
			columns := must(nodes.Reshape(must(nodes.Transpose(b, 2, 0, 1)), 12, 5))
			return must(G.Tensordot([]int{0, 2}, []int{2, 0}, a, b)), must(nodes.MatMul(rows, columns))
		},
		"BatchNorm": func(g inputs) (_, _ *G.Node) {
			x, scale, bias := image(g), g.x(1, 3, 1, 1), g.x(1, 3, 1, 1)
			theirs, _, _, _, err := G.BatchNorm(x, scale, bias, 0.1, 1e-3)
			mean, variance := g.Leaf(graph.State, "mean", graph.Zeros, tensor.Float64, 3), g.Leaf(graph.State, "variance", graph.Zeros, tensor.Float64, 3)
			options := nodes.NormOptions{Weight: must(nodes.Reshape(scale, 3)), Bias: must(nodes.Reshape(bias, 3)), Epsilon: 1e-3}
			return must(theirs, err), must(nodes.BatchNorm(x, mean, variance, nodes.BatchNormOptions{NormOptions: options}))
		},
		"GroupNorm": func(g inputs) (_, _ *G.Node) {
			x, scale, bias := g.signed(2, 4, 3, 2), g.x(1, 4, 1, 1), g.x(1, 4, 1, 1)
			options := nodes.NormOptions{Weight: must(nodes.Reshape(scale, 4)), Bias: must(nodes.Reshape(bias, 4)), Epsilon: 1e-3}
			return must(G.GroupNorm(x, scale, bias, 2, 4, 1e-3)), must(nodes.GroupNorm(x, 2, options))
		},
		"Rectify": func(g inputs) (_, _ *G.Node) { x := image(g); return must(G.Rectify(x)), must(nodes.ReLU(x)) },
		"LeakyRelu": func(g inputs) (_, _ *G.Node) {
			x := image(g)
			return must(G.LeakyRelu(x, 0.1)), must(nodes.LeakyReLU(x, 0.1))
		},
	}
	for name, pair := range map[string]struct {
		theirs func(*G.Node, ...int) (*G.Node, error)
		ours   func(*G.Node, nodes.ReduceOptions) (*G.Node, error)
	}{"Sum": {G.Sum, nodes.Sum}, "Mean": {G.Mean, nodes.Mean}, "Max": {G.Max, nodes.Max}} {
		cases[name+" over 2"] = func(g inputs) (_, _ *G.Node) {
			x := image(g)
			return must(pair.theirs(x, 2)), must(pair.ours(x, nodes.ReduceOptions{Axes: []int{2}}))
		}
	}
	return cases
}

// lowersWholly requires that no op is left to Gorgonia's Do, which the plan would show under Gorgonia's name for it.
func lowersWholly(t *testing.T, n *G.Node) {
	m, err := exec.New(n.Graph())
	require.NoError(t, err)
	var text strings.Builder
	require.NoError(t, m.Explain(&text, nil, n))
	require.NotContains(t, text.String()[strings.LastIndex(text.String(), "=="):], "gorgonia:")
}

// viaGorgonia is the gradients that the VM leaves after gorgonia.Grad, of the sum of y's sines.
func viaGorgonia(t *testing.T, y *G.Node, wrt []*G.Node) (gradients [][]float64) {
	require.NoError(t, machineFor(t, "executor", must(G.Sum(must(G.Sin(y)))), wrt...).RunAll())
	for _, x := range wrt {
		gradient, err := x.Grad()
		require.NoError(t, err)
		gradients = append(gradients, testkit.Values(t, gradient))
	}
	return gradients
}

func TestBuiltinsMeanWhatEddysOpsDo(t *testing.T) {
	for name, build := range builtinCases() {
		t.Run(name, func(t *testing.T) {
			g := inputs{graph.New()}
			theirs, ours := build(g)
			lowersWholly(t, theirs)
			testkit.Close(t, eval(t, ours), eval(t, theirs), 1e-12)
			gradcheck.Test(t, theirs, gradcheck.Options{Order: 2})
			got := viaGorgonia(t, theirs, g.Params())
			want, err := autodiff.Grad(must(nodes.Sum(must(nodes.Sin(ours)), nodes.ReduceOptions{})), g.Params()...)
			require.NoError(t, err)
			for i := range want {
				testkit.Close(t, eval(t, want[i]), got[i], 1e-12)
			}
		})
	}
}

func TestBuiltinFunctions(t *testing.T) {
	for _, c := range []struct {
		build func(*G.Node) (*G.Node, error)
		want  func(float64) float64
	}{
		{G.Abs, math.Abs}, {G.Ceil, math.Ceil}, {G.Floor, math.Floor}, {G.Sin, math.Sin}, {G.Cos, math.Cos}, {G.Exp, math.Exp}, {G.Log, math.Log},
		{G.Log2, math.Log2}, {G.Sqrt, math.Sqrt}, {G.Tanh, math.Tanh}, {G.Log1p, math.Log1p}, {G.Expm1, math.Expm1},
		{G.Sign, func(float64) float64 { return 1 }}, {G.Neg, func(x float64) float64 { return -x }},
		{G.Square, func(x float64) float64 { return x * x }}, {G.Cube, func(x float64) float64 { return x * x * x }},
		{G.Inverse, func(x float64) float64 { return 1 / x }}, {G.InverseSqrt, func(x float64) float64 { return 1 / math.Sqrt(x) }},
		{G.Sigmoid, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }}, {G.Softplus, func(x float64) float64 { return math.Log1p(math.Exp(x)) }},
	} {
		const h = 1e-6
		x := inputs{graph.New()}.x(5)
		y := must(c.build(x))
		lowersWholly(t, y)
		got, gradient := eval(t, y), viaGorgonia(t, must(G.Add(y, x)), []*G.Node{x})[0]
		for i, v := range eval(t, x) {
			require.InDelta(t, c.want(v), got[i], 1e-12, y.Name())
			require.InDelta(t, (math.Sin(c.want(v+h)+v+h)-math.Sin(c.want(v-h)+v-h))/(2*h), gradient[i], 1e-7, y.Name())
		}
	}
}

func TestBuiltinComparisons(t *testing.T) {
	for want, compare := range map[[3]float64]func(a, b *G.Node, same bool) (*G.Node, error){
		{1, 0, 0}: G.Lt, {1, 1, 0}: G.Lte, {0, 0, 1}: G.Gt, {0, 1, 1}: G.Gte, {0, 1, 0}: G.Eq, {1, 0, 1}: G.Ne,
	} {
		for _, same := range []bool{true, false} {
			y := must(compare(graph.New().Const(testkit.Tensor([]float32{1, 2, 3}, 3)), G.NewConstant(float32(2)), same))
			lowersWholly(t, y)
			require.Equal(t, want[:], eval(t, y))
		}
	}
}

func TestGlobalAveragePoolHasAGradient(t *testing.T) {
	x := graph.New().Const(testkit.Tensor([]float64{1, 2, 3, 6}, 1, 1, 2, 2))
	y := must(G.GlobalAveragePool2D(x))
	gradient, err := autodiff.Grad(y, x)
	require.NoError(t, err)
	require.Equal(t, []float64{3}, eval(t, y))
	require.Equal(t, []float64{0.25, 0.25, 0.25, 0.25}, eval(t, gradient[0]))
}

func TestASecondGorgoniaGradOfOneInputIsAnError(t *testing.T) {
	for name, second := range map[string]func(shared, first *G.Node) *G.Node{
		"beside": func(shared, _ *G.Node) *G.Node { return must(G.Sum(must(G.Exp(shared)))) },
		"above":  func(_, first *G.Node) *G.Node { return must(G.Square(first)) },
	} {
		for _, early := range []bool{false, true} {
			x := inputs{graph.New()}.x(3)
			shared := must(G.Sin(x))
			first := must(G.Sum(shared))
			if early {
				second(shared, first)
			}
			_, err := G.Grad(first, x)
			require.NoError(t, err)
			_, err = G.Grad(second(shared, first), x)
			require.NoError(t, err)
			require.ErrorContains(t, exec.NewVM(x.Graph()).RunAll(), "more than once", name)
		}
	}
}

func TestAnUnknownOpRunsThroughItsDoAndSymDiff(t *testing.T) {
	g := inputs{graph.New()}
	x := g.InputOf("images", testkit.Random[float64](1, 2, 3, 4, 4))
	y := must(G.Im2Col(x, []int{2, 2}, []int{0, 0}, []int{1, 1}, []int{1, 1}))
	gradcheck.Test(t, must(G.Sin(y)), gradcheck.Options{})
	m, err := exec.New(g.Graph)
	require.NoError(t, err)
	_, err = m.Run(context.Background(), exec.Feed{x: testkit.Random[float64](1, 5, 3, 4, 4)}, y)
	require.ErrorContains(t, err, "only at the shape that it was built with")
}

func TestBuiltinsThatChangeAfterTheyAreBuilt(t *testing.T) {
	x := graph.New().Const(testkit.Tensor([]float64{1, 2, 3, 4}, 2, 2))
	row, dropped := must(G.Slice(x, G.S(0))), must(G.Dropout(must(G.Concat(0, x, x, x, x, x, x, x, x, x, x)), 0.5))
	vm := exec.NewVM(x.Graph())
	for i, want := range [][]float64{{1, 2}, {3, 4}} {
		require.NoError(t, G.UnsafeLet(row, G.S(i)))
		require.NoError(t, vm.RunAll())
		require.Equal(t, want, testkit.Values(t, row.Value()))
	}
	require.Subset(t, []float64{0, 2, 4, 6, 8}, testkit.Values(t, dropped.Value()))
	require.Contains(t, testkit.Values(t, dropped.Value()), 0.0)
	require.NoError(t, exec.NewVM(x.Graph(), G.EvalMode()).RunAll())
	require.Equal(t, []float64{1, 2, 3, 4}, testkit.Values(t, dropped.Value())[:4])
}

// Gorgonia rewrites Log(Sigmoid(x)) and the like, and removes nodes, after which its ids find the wrong ones.
func TestGraphsThatHaveLostNodes(t *testing.T) {
	g := inputs{graph.New()}
	x := g.Param("x", graph.From(testkit.Tensor([]float64{0, 1, -2}, 3)), tensor.Float64, 3)
	early := must(nodes.Neg(x))
	cost := must(G.Mean(must(G.BinaryXent(must(G.Sigmoid(must(nodes.Neg(early)))), g.Const(testkit.Tensor([]float64{1, 0, 0}, 3))))))
	require.Greater(t, int(cost.ID()), len(g.AllNodes())-1, "the trap")
	testkit.Close(t, []float64{(math.Ln2 + math.Log1p(math.E) + math.Log1p(math.Exp(-2))) / 3}, eval(t, cost), 1e-5)
	require.NoError(t, machineFor(t, "executor", cost, x).RunAll())
	gradient, err := x.Grad()
	require.NoError(t, err)
	testkit.Close(t, []float64{-0.5 / 3, 1 / (1 + 1/math.E) / 3, 1 / (1 + math.Exp(2)) / 3}, testkit.Values(t, gradient), 1e-5)
}

// No trace of the plain softmax is left, so eddy gives what the node has become, even in a plan made before.
func TestLogTurnsASoftMaxIntoItsLogarithm(t *testing.T) {
	soft := must(G.SoftMax(graph.New().Const(testkit.Tensor([]float64{1, 1}, 1, 2))))
	vm := exec.NewVM(soft.Graph())
	require.NoError(t, vm.RunAll())
	require.Equal(t, []float64{0.5, 0.5}, testkit.Values(t, soft.Value()))
	require.Same(t, soft, must(G.Log(soft)))
	require.NoError(t, vm.RunAll())
	testkit.Close(t, []float64{-math.Ln2, -math.Ln2}, testkit.Values(t, soft.Value()), 1e-12)
}

func TestConvTypeConvertsBothWays(t *testing.T) {
	x := graph.New().Const(testkit.Tensor([]float64{-1.5, 0.25, 2}, 3))
	y := must(G.ConvType(must(G.ConvType(x, G.Float64, G.Int)), G.Int, G.Float32))
	lowersWholly(t, y)
	require.Equal(t, []float64{-1, 0, 2}, eval(t, y))
}
