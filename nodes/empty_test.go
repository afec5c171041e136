package nodes_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	. "github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

func emptyTensor(shape ...int) *tensor.Dense { return testkit.Tensor([]float64{}, shape...) }

func (m maker) empty(shape ...int) *Node {
	return m.InputOf(m.FreshName("empty"), emptyTensor(shape...))
}

// The shapes and values are NumPy's and PyTorch's.
func TestEmptyAxes(t *testing.T) {
	first := ReduceOptions{Axes: []int{0}}
	for name, c := range map[string]struct {
		build recipe
		shape []int
		want  []float64
	}{
		"a function":       {func(m maker) (*Node, error) { return Exp(m.empty(0, 3)) }, []int{0, 3}, nil},
		"broadcasting":     {func(m maker) (*Node, error) { return Add(m.empty(0, 1, 1), m.six()) }, []int{0, 2, 3}, nil},
		"a slice":          {func(m maker) (*Node, error) { return Slice(m.six(), 1, 2, 1) }, []int{2, 0}, nil},
		"a slice past all": {func(m maker) (*Node, error) { return SliceStep(m.six(), 0, 5, End, 2) }, []int{0, 3}, nil},
		"a concatenation": {func(m maker) (*Node, error) {
			return Concat(1, m.empty(2, 0), m.six(), m.empty(2, 0), m.of([]float64{7, 8}, 2, 1))
		}, []int{2, 4}, []float64{1, 2, 3, 7, 4, 5, 6, 8}},
		"a sum":             {func(m maker) (*Node, error) { return Sum(m.empty(0, 2), first) }, []int{2}, []float64{0, 0}},
		"a mean":            {func(m maker) (*Node, error) { return Mean(m.empty(0, 2), first) }, []int{2}, []float64{nan, nan}},
		"a norm":            {func(m maker) (*Node, error) { return Norm(m.empty(0, 2), first) }, []int{2}, []float64{0, 0}},
		"no maxima":         {func(m maker) (*Node, error) { return Max(m.empty(2, 0), first) }, []int{0}, nil},
		"a product":         {func(m maker) (*Node, error) { return Linear(m.empty(1, 0), m.empty(2, 0), m.row(1, 2)) }, []int{1, 2}, []float64{1, 2}},
		"padding":           {func(m maker) (*Node, error) { return Pad(m.empty(0), two(1, 1)) }, []int{2}, []float64{0, 0}},
		"no indices":        {func(m maker) (*Node, error) { return IndexSelect(m.six(), m.ints([]int32{}, 0), 0) }, []int{0, 3}, nil},
		"a softmax":         {func(m maker) (*Node, error) { return Softmax(m.empty(2, 0), 1) }, []int{2, 0}, nil},
		"a reshape":         {func(m maker) (*Node, error) { return Reshape(m.empty(0, 6), -1, 2) }, []int{0, 2}, nil},
		"flattening":        {func(m maker) (*Node, error) { return Flatten(m.empty(0, 2, 3)) }, []int{0, 6}, nil},
		"a shape":           {func(m maker) (*Node, error) { return Cast(m.Try(ShapeOf(m.empty(2, 0))), tensor.Float64) }, []int{2}, []float64{2, 0}},
		"a scalar's shape":  {func(m maker) (*Node, error) { return Cast(m.Try(ShapeOf(m.any())), tensor.Float64) }, []int{0}, nil},
		"a scalar, by that": {func(m maker) (*Node, error) { return ReshapeTo(m.row(4), m.Try(ShapeOf(m.any()))) }, nil, []float64{4}},
		"a slice's gradient": {func(m maker) (*Node, error) {
			x := m.row(1, 2)
			return m.derivative(t, m.Try(Concat(0, m.Try(Exp(m.Try(Slice(x, 0, 1, 1)))), m.Try(Square(x)))), x, 2), nil
		}, []int{2}, []float64{2, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			check := func(t *testing.T, y *Node, got []float64) {
				require.Equal(t, c.shape, append([]int(nil), y.Shape()...))
				testkit.Close(t, c.want, got, 0)
			}
			m := maker{graph.New()}
			y := m.Try(c.build(m))
			check(t, y, eval(t, y))
			eachMachine(t, func(t *testing.T, m maker, run func(*Node) []float64) {
				y := m.Try(c.build(m))
				check(t, y, run(y))
			})
		})
	}
}

func TestEmptyAxesThatHaveNoResultAreRefused(t *testing.T) {
	for want, build := range map[string]recipe{
		"reduce_maximum: axis 0 of [0 2] has no element": func(m maker) (*Node, error) { return Max(m.empty(0, 2), ReduceOptions{}) },
		"arg_max: axis 1 of [2 0] has no element":        func(m maker) (*Node, error) { return ArgMax(m.empty(2, 0), 1) },
		"gather: axis 0 of [0 2] has no element":         func(m maker) (*Node, error) { return IndexSelect(m.empty(0, 2), m.ints([]int32{0}, 1), 0) },
		"do not fill [0 -1]":                             func(m maker) (*Node, error) { return Reshape(m.empty(0, 2), 0, -1) },
		"[0] and [2] do not broadcast":                   func(m maker) (*Node, error) { return Add(m.empty(0), m.row(1, 2)) },
		"must have a channel": func(m maker) (*Node, error) {
			return Correlation(m.empty(1, 0, 2, 2), m.empty(1, 0, 2, 2), CorrelationOptions{})
		},
		"the size of x must be from 1": func(m maker) (*Node, error) { return AvgPool2D(m.empty(1, 1, 0, 2), PoolOptions{Global: true}) },
		"must hold 1 or 2 values":      func(m maker) (*Node, error) { return Interpolate(m.image(), InterpolateOptions{ScaleNode: m.empty(0)}) },
	} {
		_, err := build(maker{graph.New()})
		require.ErrorContains(t, err, want)
	}
}

func TestAnEmptyBatchTrainsNothing(t *testing.T) {
	m := maker{graph.New()}
	weight := func(shape ...int) *Node { return m.Param(m.FreshName("w"), graph.Normal(1), tensor.Float64, shape...) }
	x := m.Input("x", tensor.Float64, 2, 2, 6, 6)
	y := m.Try(Conv2D(x, weight(2, 2, 3, 3), weight(2), ConvOptions{Padding: two(1, 1)}))
	y = m.Try(GroupNorm(m.Try(Warp(y, y, WarpOptions{})), 2, NormOptions{Weight: weight(2)}))
	y = m.Try(MaxPool2D(m.Try(Dropout(m.Try(ReLU(y)), 0.5)), PoolOptions{Kernel: two(2, 2)}))
	y = m.Try(Interpolate(m.Try(Correlation(y, y, CorrelationOptions{})), InterpolateOptions{Method: Bilinear, Size: two(2, 2)}))
	y = m.Try(LayerNorm(m.Try(Linear(m.Try(Flatten(y)), weight(3, 4), weight(3))), 1, NormOptions{Bias: weight(3)}))
	loss := m.Try(Sum(y, ReduceOptions{}))
	require.NoError(t, m.Err())
	gradients, err := autodiff.Grad(loss, append(m.Params(), x)...)
	require.NoError(t, err)
	machine, err := exec.New(m.Graph)
	require.NoError(t, err)
	defer func() { require.NoError(t, machine.Close()) }()

	out, err := machine.Run(t.Context(), exec.Feed{x: emptyTensor(0, 2, 6, 6)}, append(gradients, y, loss)...)
	require.NoError(t, err)
	params := len(m.Params())
	for i, param := range m.Params() {
		require.Equal(t, make([]float64, param.Shape().TotalSize()), out[i].Data())
	}
	require.Equal(t, tensor.Shape{0, 2, 6, 6}, out[params].Shape())
	require.Equal(t, tensor.Shape{0, 3}, out[params+1].Shape())
	require.Empty(t, out[params+1].Data())
	require.Zero(t, out[params+2].Data())
}

func TestAnEmptyParameterTrainsAndIsSaved(t *testing.T) {
	m := maker{graph.New()}
	w := m.Param("w", graph.Fill(1), tensor.Float64, 2)
	both := m.Try(Concat(0, m.Param("none", graph.Normal(1), tensor.Float64, 0), w))
	optimiser, err := optim.Minimise(m.Try(Sum(both, ReduceOptions{})), optim.Options{Rate: 0.5})
	require.NoError(t, err)
	eval(t, optimiser.Step)
	path := filepath.Join(t.TempDir(), "model.safetensors")
	require.NoError(t, m.Save(path, nil))
	eval(t, optimiser.Step)
	_, err = m.Load(path)
	require.NoError(t, err)
	testkit.Close(t, []float64{0.5, 0.5}, eval(t, both), 1e-6)
}

func TestAnEmptyBatchLeavesRunningStatisticsAlone(t *testing.T) {
	m := maker{graph.New()}
	state := func(name string) *Node { return m.Leaf(graph.State, name, graph.Fill(2), tensor.Float64, 3) }
	mean, variance := state("mean"), state("variance")
	require.Empty(t, eval(t, m.Try(BatchNorm(m.empty(0, 3), mean, variance, BatchNormOptions{}))))
	require.Equal(t, []float64{2, 2, 2, 2, 2, 2}, eval(t, m.Try(Concat(0, mean, variance))))
}
