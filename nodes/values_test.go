package nodes_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	. "github.com/eddy/eddy/nodes"
)

var nan, inf = math.NaN(), math.Inf(1)

func (m maker) row(values ...float64) *Node { return m.of(values, len(values)) }

// six is [[1, 2, 3], [4, 5, 6]].
func (m maker) six() *Node { return m.of([]float64{1, 2, 3, 4, 5, 6}, 2, 3) }

func (m maker) weighted(o ClassOptions) (*Node, error) {
	return WeightedCrossEntropy(m.of([]float64{1, 2, 3, 4, 5, 6, 0, 2, -1}, 3, 3), m.Const(testkit.Tensor([]uint8{2, 255, 0}, 3)), o)
}

func eval(t *testing.T, n *Node) []float64 {
	value, err := exec.Eval(n, nil)
	require.NoError(t, err)
	return testkit.Values(t, value)
}

func TestValues(t *testing.T) {
	all := ReduceOptions{}
	for name, c := range map[string]struct {
		build recipe
		want  []float64
	}{
		"ReLU":     {func(m maker) (*Node, error) { return ReLU(m.row(-inf, -1, 2, nan)) }, []float64{0, 0, 2, nan}},
		"Sigmoid":  {func(m maker) (*Node, error) { return Sigmoid(m.row(-1000, math.Log(3), 1000)) }, []float64{0, 0.75, 1}},
		"Softplus": {func(m maker) (*Node, error) { return Softplus(m.row(-1000, 0, 1000, inf)) }, []float64{0, math.Ln2, 1000, inf}},
		"GELU":     {func(m maker) (*Node, error) { return GELU(m.row(1, -1)) }, []float64{0.841344746, -0.158655254}},
		"SiLU":     {func(m maker) (*Node, error) { return SiLU(m.row(1)) }, []float64{0.731058579}},
		"Softmax":  {func(m maker) (*Node, error) { return Softmax(m.row(1000, 1000, -inf), 0) }, []float64{0.5, 0.5, 0}},
		"Clamp":    {func(m maker) (*Node, error) { return Clamp(m.row(-3, 0.5, 3, nan), -1, 1) }, []float64{-1, 0.5, 1, nan}},
		"Pow":      {func(m maker) (*Node, error) { return Pow(m.row(2, -3), m.row(3)) }, []float64{8, -27}},
		"Where":    {func(m maker) (*Node, error) { return Where(m.row(1, 0), m.row(5, nan), m.row(inf, 6)) }, []float64{5, 6}},
		"Mean":     {func(m maker) (*Node, error) { return Mean(m.six(), ReduceOptions{Axes: []int{0}}) }, []float64{2.5, 3.5, 4.5}},
		"Min":      {func(m maker) (*Node, error) { return Min(m.six(), ReduceOptions{Axes: []int{-1}}) }, []float64{1, 4}},
		"Max":      {func(m maker) (*Node, error) { return Max(m.row(1, nan, 3), all) }, []float64{nan}},
		"Norm":     {func(m maker) (*Node, error) { return Norm(m.row(3, -4), all) }, []float64{5}},
		"ArgMax":   {func(m maker) (*Node, error) { return ArgMax(m.of([]float64{1, 7, 7, 9, nan, nan}, 2, 3), 1) }, []float64{1, 1}},
		"Linear":   {func(m maker) (*Node, error) { return Linear(m.six(), m.six(), m.row(1, -1)) }, []float64{15, 31, 33, 76}},
		"Slice":    {func(m maker) (*Node, error) { return Slice(m.six(), 1, -2, End) }, []float64{2, 3, 5, 6}},
		"Pad":      {func(m maker) (*Node, error) { return Pad(m.six(), two(1, 0)) }, []float64{0, 1, 2, 3, 0, 4, 5, 6}},
		"Gather":   {func(m maker) (*Node, error) { return Gather(m.six(), m.ints([]int32{1, 0, 1}, 1, 3), 0) }, []float64{4, 2, 6}},
		"Select":   {func(m maker) (*Node, error) { return IndexSelect(m.six(), m.ints([]int32{2, 0}, 2), 1) }, []float64{3, 1, 6, 4}},
		"Shape":    {func(m maker) (*Node, error) { return Div(m.Try(ShapeOf(m.any(7, 4))), m.ints([]int32{2}, 1)) }, []float64{3, 2}},
		"MSE":      {func(m maker) (*Node, error) { return MeanSquaredError(m.row(1, 2), m.row(0, 5)) }, []float64{5}},
		"MAE":      {func(m maker) (*Node, error) { return MeanAbsoluteError(m.row(1, 2), m.row(0, 5)) }, []float64{2}},
		"BCE":      {func(m maker) (*Node, error) { return BinaryCrossEntropy(m.row(math.Log(3)), m.row(0)) }, []float64{math.Log(4)}},
		"Classes":  {func(m maker) (*Node, error) { return CrossEntropy(m.six(), m.ints([]int32{2, 0}, 2)) }, []float64{1.407605964}},
		"PadLike":  {func(m maker) (*Node, error) { return PadLike(m.of([]float64{7, 8}, 1, 2), m.six()) }, []float64{7, 8, 0, 0, 0, 0}},
		"Accuracy": {func(m maker) (*Node, error) {
			return Equal(m.Try(ArgMax(m.six(), 1)), m.Const(testkit.Tensor([]int64{2, 2 + 1<<32}, 2)))
		}, []float64{1, 0}},
		"ClampInts": {func(m maker) (*Node, error) { return Clamp(m.ints([]int32{-3, 5}, 2), 0, inf) }, []float64{0, 5}},
		// The next three are from PyTorch.
		"Ignored":  {func(m maker) (*Node, error) { return m.weighted(ClassOptions{Ignore: []int{255, -100, 255}}) }, []float64{1.288725992}},
		"Weighted": {func(m maker) (*Node, error) { return m.weighted(ClassOptions{m.row(1, 2, 5), []int{255}}) }, []float64{0.701312640}},
		"SmoothL1": {func(m maker) (*Node, error) {
			return SmoothL1Error(m.row(0, 1, 5, 0), m.row(0.5, 4, 4, nan), SmoothL1Options{2, m.row(1, 1, 1, 0)})
		}, []float64{0.770833333}},
		"AllIgnored": {func(m maker) (*Node, error) { return m.weighted(ClassOptions{Ignore: []int{0, 2, 255}}) }, []float64{0}},
		"Soft": {func(m maker) (*Node, error) {
			return CrossEntropy(m.of([]float64{0, 0, -inf}, 1, 3), m.of([]float64{0.5, 0.5, 0}, 1, 3))
		}, []float64{math.Ln2}},
		"Repeat": {func(m maker) (*Node, error) {
			return PadEdges(m.of([]float64{1, 2, 3}, 1, 1, 1, 3), EdgeOptions{Margins: [4]int{0, 0, 2, 1}})
		}, []float64{1, 1, 1, 2, 3, 3}},
		"Reflect": {func(m maker) (*Node, error) {
			return PadEdges(m.of([]float64{1, 2, 3}, 1, 1, 1, 3), EdgeOptions{Margins: [4]int{0, 0, 2, 1}, Reflect: true})
		}, []float64{3, 2, 1, 2, 3, 2}},
		"LayerNorm": {func(m maker) (*Node, error) {
			return LayerNorm(m.six(), 1, NormOptions{Weight: m.row(1, 1, 2), Bias: m.row(0, 5, 0), Epsilon: 1.0 / 3})
		}, []float64{-1, 5, 2, -1, 5, 2}},
		"GroupNorm": {func(m maker) (*Node, error) {
			return GroupNorm(m.of([]float64{0, 2, 10, 30}, 1, 4), 2, NormOptions{Bias: m.row(0, 0, 0, 1), Epsilon: 1e-20})
		}, []float64{-1, 1, -1, 2}},
		"EndPoint": {func(m maker) (*Node, error) {
			truth := m.of([]float64{3, nan, 0, 4, nan, 1}, 1, 2, 1, 3)
			return EndPointError(m.of(make([]float64, 6), 1, 2, 1, 3), truth, EndPointOptions{Valid: m.of([]float64{1, 0, 1}, 1, 1, 1, 3)})
		}, []float64{3}},
	} {
		t.Run(name, func(t *testing.T) {
			m := maker{graph.New()}
			testkit.Close(t, c.want, eval(t, m.Try(c.build(m))), 1e-8)
		})
	}
}

func TestEndPointErrorHasNoNaNInItsGradient(t *testing.T) {
	m := maker{graph.New()}
	flow, truth := m.of([]float64{1, 0, 3, 2, 0, 4}, 1, 2, 1, 3), m.of([]float64{1, nan, 0, 2, nan, 0}, 1, 2, 1, 3)
	for want, valid := range map[[6]float64][]float64{{0, 0, 0.3, 0, 0, 0.4}: {1, 0, 1}, {}: {0, 0, 0}} {
		gradient, err := autodiff.Grad(m.Try(EndPointError(flow, truth, EndPointOptions{Valid: m.of(valid, 1, 1, 1, 3)})), flow)
		require.NoError(t, err)
		testkit.Close(t, want[:], eval(t, gradient[0]), 1e-12)
	}
}

// eachMachine runs a graph on the executor and on both of Gorgonia's machines.
func eachMachine(t *testing.T, test func(t *testing.T, m maker, run func(*Node) []float64)) {
	for name, machine := range map[string]func(*gorgonia.ExprGraph) gorgonia.VM{
		"executor": func(g *gorgonia.ExprGraph) gorgonia.VM { return exec.NewVM(g) },
		"tape":     func(g *gorgonia.ExprGraph) gorgonia.VM { return gorgonia.NewTapeMachine(g) },
		"lisp":     func(g *gorgonia.ExprGraph) gorgonia.VM { return gorgonia.NewLispMachine(g, gorgonia.ExecuteFwdOnly()) },
	} {
		t.Run(name, func(t *testing.T) {
			m := maker{graph.New()}
			test(t, m, func(n *Node) []float64 {
				require.NoError(t, m.Err())
				require.NoError(t, machine(m.ExprGraph).RunAll())
				return testkit.Values(t, n.Value())
			})
		})
	}
}

func TestBatchNormTracksStatisticsInTrainingOnly(t *testing.T) {
	eachMachine(t, func(t *testing.T, m maker, run func(*Node) []float64) {
		mean, variance := m.Leaf(graph.State, "mean", graph.Zeros, tensor.Float64, 3), m.Leaf(graph.State, "variance", graph.Fill(3.5), tensor.Float64, 3)
		y := m.Try(BatchNorm(m.six(), mean, variance, BatchNormOptions{NormOptions{Epsilon: 1e-20}, 0.5}))
		testkit.Close(t, []float64{-1, -1, -1, 1, 1, 1}, run(y), 1e-12)
		m.SetTraining(false)
		testkit.Close(t, []float64{-0.125, 0.125, 0.375, 1.375, 1.625, 1.875}, run(y), 1e-12)
		testkit.Close(t, []float64{1.25, 1.75, 2.25}, testkit.Values(t, mean.Value()), 1e-12)
		testkit.Close(t, []float64{4, 4, 4}, testkit.Values(t, variance.Value()), 1e-12)
	})
}

func TestDropout(t *testing.T) {
	var reference []float64
	eachMachine(t, func(t *testing.T, m maker, run func(*Node) []float64) {
		x := m.draw(graph.Fill(3), 4000)
		y, other := m.Try(Dropout(x, 0.25)), m.Try(Dropout(x, 0.25))
		first, kept := run(y), 0
		for _, v := range first {
			require.Contains(t, []float64{0, 4}, v)
			kept += int(v / 4)
		}
		require.InDelta(t, 3000, kept, 100)
		require.NotEqual(t, first, testkit.Values(t, other.Value()), "two nodes draw apart")
		require.NotEqual(t, first, run(y), "two runs draw apart")
		if reference == nil {
			reference = first
		}
		require.Equal(t, reference, first, "the seed decides")
		m.SetTraining(false)
		require.Equal(t, testkit.Values(t, x.Value()), run(y))
	})
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for want, build := range map[string]recipe{
		"add: shapes [2 3] and [4] do not broadcast": func(m maker) (*Node, error) { return Add(m.any(2, 3), m.any(4)) },
		"mul: element types differ":                  func(m maker) (*Node, error) { return Mul(m.any(2, 3), m.six()) },
		"a node is nil":                              func(maker) (*Node, error) { return Exp(nil) },
		"different graphs":                           func(m maker) (*Node, error) { return Add(m.six(), maker{graph.New()}.six()) },
		"exp: needs float32 or float64":              func(m maker) (*Node, error) { return Exp(m.ints([]int32{1}, 1)) },
		"0.5 is no int32":                            func(m maker) (*Node, error) { return Scale(m.ints([]int32{1}, 1), 0.5) },
		"axis 2 is out of range":                     func(m maker) (*Node, error) { return Softmax(m.six(), 2) },
		"axis 1 is listed twice":                     func(m maker) (*Node, error) { return Sum(m.six(), ReduceOptions{Axes: []int{1, -1}}) },
		"do not fill [4 -1]":                         func(m maker) (*Node, error) { return Reshape(m.six(), 4, -1) },
		"do not fill [-1 -1]":                        func(m maker) (*Node, error) { return Reshape(m.six(), -1, -1) },
		"must list each axis":                        func(m maker) (*Node, error) { return Transpose(m.six(), 0, 0) },
		"the step must be positive":                  func(m maker) (*Node, error) { return SliceStep(m.six(), 1, 2, 1, -1) },
		"differ beside axis 0":                       func(m maker) (*Node, error) { return Concat(0, m.any(2, 3), m.any(2, 4)) },
		"3 columns meet 2 rows":                      func(m maker) (*Node, error) { return MatMul(m.six(), m.six()) },
		"shapes [3] and [3 1] must be equal":         func(m maker) (*Node, error) { return MeanSquaredError(m.any(3), m.any(3, 1)) },
		"without axis 1, not int32[1]":               func(m maker) (*Node, error) { return CrossEntropy(m.six(), m.ints([]int32{0}, 1)) },
		"the bias must be float32[3]":                func(m maker) (*Node, error) { return Conv2D(m.image(), m.any(3, 2, 1, 1), m.any(1), ConvOptions{}) },
		"Stride must be from 1": func(m maker) (*Node, error) {
			return Conv2D(m.image(), m.any(3, 2, 1, 1), nil, ConvOptions{Stride: two(1, -1)})
		},
		"too large for length 4":    func(m maker) (*Node, error) { return Conv2D(m.image(), m.any(3, 2, 5, 5), nil, ConvOptions{}) },
		"must have shape [2 2 4 5]": func(m maker) (*Node, error) { return Warp(m.image(), m.any(2, 2, 4, 4), WarpOptions{}) },
		"Kernel must be from 1":     func(m maker) (*Node, error) { return MaxPool2D(m.image(), PoolOptions{}) },
		"Padding must have 2 or 4 values": func(m maker) (*Node, error) {
			return AvgPool2D(m.image(), PoolOptions{Kernel: two(2, 2), Padding: []int{1}})
		},
		"Antialias needs": func(m maker) (*Node, error) {
			return Interpolate(m.image(), InterpolateOptions{Size: two(2, 2), Antialias: true})
		},
		"scale NaN":                          func(m maker) (*Node, error) { return Interpolate(m.image(), InterpolateOptions{ScaleNode: m.row(nan)}) },
		"without axis 1, not float64[2]":     func(m maker) (*Node, error) { return CrossEntropy(m.six(), m.row(0, 1)) },
		"Weights must have shape [3]":        func(m maker) (*Node, error) { return m.weighted(ClassOptions{Weights: m.row(1, 2)}) },
		"cannot be padded":                   func(m maker) (*Node, error) { return PadLike(m.six(), m.any(2, 2)) },
		"mul: NaN is no float64":             func(m maker) (*Node, error) { return Scale(m.six(), nan) },
		"clamp: 1e+10 is no int32":           func(m maker) (*Node, error) { return Clamp(m.ints([]int32{1}, 1), 0, 1e10) },
		"layer_norm: Epsilon must be from 0": func(m maker) (*Node, error) { return LayerNorm(m.six(), 1, NormOptions{Epsilon: -1}) },
		"normalise: epsilon must be":         func(m maker) (*Node, error) { return Normalise(m.six(), 1, nan) },
		"Momentum must be from 0 to 1": func(m maker) (*Node, error) {
			return BatchNorm(m.any(2, 3), m.any(3), m.any(3), BatchNormOptions{Momentum: 2})
		},
		"65 axes are too many":              func(m maker) (*Node, error) { return Reshape(m.any(), slices.Repeat([]int{1}, 65)...) },
		"to 1048576, but is [1073741824 1]": func(m maker) (*Node, error) { return Interpolate(m.image(), InterpolateOptions{Size: two(1<<30, 1)}) },
		"to 1048576, but is [1 1073741824]": func(m maker) (*Node, error) { return AvgPool2D(m.image(), PoolOptions{Adaptive: two(1, 1<<30)}) },
		"cells along one axis, and the limit is": func(m maker) (*Node, error) {
			return AvgPool2D(m.Input("long", tensor.Float32, 1, 1, 1, 1<<17), PoolOptions{Kernel: two(1, 1<<16), Stride: two(1, 1)})
		},
		"the rate must be": func(m maker) (*Node, error) { return Dropout(m.six(), 1) },
		"is too large": func(m maker) (*Node, error) {
			return Correlation(m.image(), m.image(), CorrelationOptions{Pad: 1 << 19, MaxDisplacement: 1 << 19})
		},
		`input "size" has no value`: func(m maker) (*Node, error) {
			return Interpolate(m.image(), InterpolateOptions{SizeNode: m.Input("size", tensor.Int32, 2)})
		},
	} {
		_, err := build(maker{graph.New()})
		require.ErrorContains(t, err, want)
	}
}

func TestAnIndexOutOfRangeFailsTheRun(t *testing.T) {
	for _, class := range []int32{3, -1} {
		m := maker{graph.New()}
		_, err := exec.Eval(m.Try(CrossEntropy(m.six(), m.ints([]int32{0, class}, 2))), nil)
		require.ErrorContains(t, err, "is out of range for length 3")
		require.ErrorContains(t, err, "values_test.go")
	}
}
