package nodes_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	. "github.com/eddy/eddy/nodes"
)

// The cases in package conformance hold these operators to PyTorch. The ones here are those that PyTorch lacks or leaves open.
func TestComposedValues(t *testing.T) {
	integers := func(m maker) *Node { return m.ints([]int32{1, 2, 3, 4, 5, 6}, 2, 3) }
	flags := func(m maker) *Node { return m.Try(Cast(m.ints([]int32{1, 1, 0, 1}, 2, 2), tensor.Bool)) }
	none := func(m maker, x *Node, axis int) *Node { return m.Try(Slice(x, axis, 0, 0)) }
	repeated := func(m maker) *Node { return m.ints([]int32{2, 0, 2}, 3) }
	for name, c := range map[string]struct {
		build recipe
		want  []float64
	}{
		"flip of integers":     {func(m maker) (*Node, error) { return Flip(integers(m), 0, 1) }, []float64{6, 5, 4, 3, 2, 1}},
		"roll of bools":        {func(m maker) (*Node, error) { return Roll(flags(m), 0, -3) }, []float64{0, 1, 1, 1}},
		"tril of bools":        {func(m maker) (*Node, error) { return Tril(flags(m), 0) }, []float64{1, 0, 0, 1}},
		"triu of integers":     {func(m maker) (*Node, error) { return Triu(integers(m), 1) }, []float64{0, 2, 3, 0, 0, 6}},
		"triu hides a NaN":     {func(m maker) (*Node, error) { return Triu(m.of([]float64{1, 2, nan, 4}, 2, 2), 0) }, []float64{1, 2, 0, 4}},
		"cumsum of bools":      {func(m maker) (*Node, error) { return CumSum(flags(m), 1) }, []float64{1, 2, 0, 1}},
		"tile of a scalar":     {func(m maker) (*Node, error) { return Tile(m.of([]float64{7}), 2) }, []float64{7, 7}},
		"many reflections":     {func(m maker) (*Node, error) { return ReflectPad(m.row(1, 2, 3), two(5, 0)) }, []float64{2, 1, 2, 3, 2, 1, 2, 3}},
		"reflection of one":    {func(m maker) (*Node, error) { return ReflectPad(m.row(1), two(1, 1)) }, []float64{1, 1, 1}},
		"many wraps":           {func(m maker) (*Node, error) { return CircularPad(m.row(1, 2), two(0, 3)) }, []float64{1, 2, 1, 2, 1}},
		"einsum of a scalar":   {func(m maker) (*Node, error) { return Einsum(" , i -> ", m.of([]float64{2}), m.row(1, 3)) }, []float64{8}},
		"logsumexp of nothing": {func(m maker) (*Node, error) { return LogSumExp(m.row(-inf, -inf), ReduceOptions{}) }, []float64{-inf}},
		"logsumexp of ∞":       {func(m maker) (*Node, error) { return LogSumExp(m.row(1, inf), ReduceOptions{}) }, []float64{inf}},
		"elu":                  {func(m maker) (*Node, error) { return ELU(m.row(-inf, 1000, inf, nan), 2) }, []float64{-2, 1000, inf, nan}},
		"relu6":                {func(m maker) (*Node, error) { return ReLU6(m.row(-inf, inf, nan)) }, []float64{0, 6, nan}},
		"the last value stays": {func(m maker) (*Node, error) { return Scatter(m.row(1, 2, 3), repeated(m), m.row(7, 8, 9), 0) }, []float64{8, 2, 9}},
		"and takes the gradient": {func(m maker) (*Node, error) {
			values := m.InputOf("values", testkit.Tensor([]float64{7, 8, 9}, 3))
			y := m.Try(Scatter(m.row(1, 2, 3), repeated(m), values, 0))
			gradients, err := autodiff.VJP([]*Node{y}, []*Node{y}, []*Node{values})
			return gradients[0], err
		}, []float64{0, 8, 9}},
		"a histogram": {func(m maker) (*Node, error) {
			return ScatterAdd(m.ints([]int32{0, 0, 0}, 3), repeated(m), m.ints([]int32{1}), 0)
		}, []float64{1, 0, 2}},
		"scatter of nothing": {func(m maker) (*Node, error) {
			return Scatter(m.row(1, 2, 3), none(m, repeated(m), 0), m.of([]float64{7}), 0)
		}, []float64{1, 2, 3}},
		"scatter_add of nothing": {func(m maker) (*Node, error) {
			return ScatterAdd(m.row(1, 2, 3), none(m, repeated(m), 0), m.of([]float64{7}), 0)
		}, []float64{1, 2, 3}},
		"attention to no keys": {func(m maker) (*Node, error) {
			return Attention(m.six(), none(m, m.six(), 0), none(m, m.six(), 0), AttentionOptions{})
		}, make([]float64, 6)},
		"roll of nothing": {func(m maker) (*Node, error) { return Sum(m.Try(Roll(none(m, m.six(), 1), 1, 2)), ReduceOptions{}) }, []float64{0}},
	} {
		t.Run(name, func(t *testing.T) {
			m := maker{graph.New()}
			y := m.Try(Cast(m.Try(c.build(m)), tensor.Float64))
			require.NoError(t, m.Err())
			testkit.Close(t, c.want, eval(t, y), 1e-12)
		})
	}
}

func TestComposedOperatorsNameWhatIsWrong(t *testing.T) {
	first := func(parts []*Node, err error) (*Node, error) { return nil, err }
	huge := math.MaxInt
	for want, build := range map[string]recipe{
		"split: the axis has length 3, but the parts add up to 4": func(m maker) (*Node, error) { return first(Split(m.six(), 1, 2, 2)) },
		"split: the axis has length 3, but the parts add up to 5": func(m maker) (*Node, error) { return first(Split(m.six(), 1, 5, -1)) },
		"split: the lengths must be":                              func(m maker) (*Node, error) { return first(Split(m.six(), 1, -1, -1)) },
		"chunk: count must be":                                    func(m maker) (*Node, error) { return first(Chunk(m.six(), 1, huge)) },
		"unbind: axis 2 is out of range":                          func(m maker) (*Node, error) { return first(Unbind(m.six(), 2)) },
		"stack: the parts must have one type":                     func(m maker) (*Node, error) { return Stack(0, m.six(), m.row(1)) },
		"tile: needs at most":                                     func(m maker) (*Node, error) { return Tile(m.six(), -1) },
		"too large":                                               func(m maker) (*Node, error) { return Tile(m.six(), 1<<30, 1<<30) },
		"flip: [1 -1] must list":                                  func(m maker) (*Node, error) { return Flip(m.six(), 1, -1) },
		"roll: shift must be":                                     func(m maker) (*Node, error) { return Roll(m.six(), 0, -huge-1) },
		"reflect_pad: a margin must be":                           func(m maker) (*Node, error) { return ReflectPad(m.six(), two(huge, 0)) },
		"must divide the channels, which are 2":                   func(m maker) (*Node, error) { return PixelShuffle(m.image(), 2) },
		"must divide the size, which is [4 5]":                    func(m maker) (*Node, error) { return PixelUnshuffle(m.image(), 2) },
		"unfold: Kernel must be":                                  func(m maker) (*Node, error) { return Unfold(m.image(), PatchOptions{}) },
		"unfold: an axis has length 4 with its padding, but the kernel spans 5": func(m maker) (*Node, error) {
			return Unfold(m.image(), PatchOptions{Kernel: two(5, 1)})
		},
		"fold: the last two axes have lengths [4 5], but the kernel and the size call for [4 4]": func(m maker) (*Node, error) {
			return Fold(m.any(1, 4, 5), FoldOptions{PatchOptions: PatchOptions{Kernel: two(2, 2)}, Size: two(3, 3)})
		},
		"arange: step is 0":                   func(m maker) (*Node, error) { return Arange(nil, m.row(1), m.row(0)) },
		"arange: stop must be":                func(m maker) (*Node, error) { return Arange(nil, m.row(nan), nil) },
		"the limit is 2^26":                   func(m maker) (*Node, error) { return Arange(nil, m.row(1e12), nil) },
		"full: a length must be":              func(m maker) (*Node, error) { return Full(m.row(1), m.row(2)) },
		"one_hot: the index must":             func(m maker) (*Node, error) { return OneHot(m.six(), 3, tensor.Float32) },
		"scatter: the index [1 2]":            func(m maker) (*Node, error) { return Scatter(m.six(), m.ints([]int32{0, 0}, 1, 2), m.six(), 1) },
		"it names 2 operands":                 func(m maker) (*Node, error) { return Einsum("ij,jk", m.six()) },
		`"ijk" names 3 axes`:                  func(m maker) (*Node, error) { return Einsum("ijk", m.six()) },
		"each term must hold letters":         func(m maker) (*Node, error) { return Einsum("é....", m.six()) },
		"the result's 'k' must":               func(m maker) (*Node, error) { return Einsum("ij->k", m.six()) },
		"one letter stands for lengths":       func(m maker) (*Node, error) { return Einsum("ii", m.six()) },
		"lengths [2 3] in one operand and [3": func(m maker) (*Node, error) { return Einsum("ij,ji", m.six(), m.six()) },
		"glu: the axis has length 3":          func(m maker) (*Node, error) { return GLU(m.six(), 1) },
		"celu: alpha is 0":                    func(m maker) (*Node, error) { return CELU(m.six(), 0) },
		"elu: NaN is no finite":               func(m maker) (*Node, error) { return ELU(m.six(), nan) },
		"prelu: needs floats":                 func(m maker) (*Node, error) { return PReLU(m.six(), m.row(1, 2)) },
		"the mask must broadcast": func(m maker) (*Node, error) {
			return Attention(m.six(), m.six(), m.six(), AttentionOptions{Mask: m.six()})
		},
		"the grid for x [2 2 4 5] must have": func(m maker) (*Node, error) { return GridSample(m.image(), m.image(), GridSampleOptions{}) },
		"Radius must be": func(m maker) (*Node, error) {
			return WindowCorrelation(m.image(), m.image(), m.image(), WindowCorrelationOptions{Radius: huge})
		},
		"top_k: k must be from 0": func(m maker) (*Node, error) {
			_, _, err := TopK(m.six(), 0, TopKOptions{K: 3})
			return nil, err
		},
		"conv1d of [1 2 3] with the weight [1 3 1]": func(m maker) (*Node, error) { return Conv1D(m.any(1, 2, 3), m.any(1, 3, 1), nil, Conv1DOptions{}) },
		"conv3d: x and the weight must have 5 axes": func(m maker) (*Node, error) { return Conv3D(m.image(), m.image(), nil, Conv3DOptions{}) },
		"pool3d: Padding must have 3 or 6": func(m maker) (*Node, error) {
			return MaxPool3D(m.any(1, 1, 1, 1, 1), Pool3DOptions{Padding: []int{1}})
		},
	} {
		_, err := build(maker{graph.New()})
		assert.ErrorContains(t, err, want)
	}
}

func TestUnbindRefusesAnotherLength(t *testing.T) {
	g := graph.New()
	x := g.Input("x", tensor.Float32, 2, 3)
	rows, err := Unbind(x, 0)
	require.NoError(t, err)
	_, err = exec.Eval(rows[0], exec.Feed{x: testkit.Random[float32](1, 3, 3)})
	require.ErrorContains(t, err, "the axis has length 3, but was built with 2")
}

func TestAttentionDropsWeightsInTrainingOnly(t *testing.T) {
	// With equal scores and the identity for values, the output is the weights.
	const length = 40
	m := maker{graph.New()}
	identity := m.Try(Triu(m.Try(Tril(m.Try(FullLike(m.any(length, length), 1)), 0)), 0))
	zeros := m.Try(FullLike(identity, 0))
	y := m.Try(Scale(m.Try(Attention(zeros, zeros, identity, AttentionOptions{Dropout: 0.75})), length))
	require.NoError(t, m.Err())
	counts := func(training bool) map[float64]int {
		m.SetTraining(training)
		counts := map[float64]int{}
		for _, weight := range eval(t, y) {
			counts[math.Round(weight)]++
		}
		return counts
	}
	require.Equal(t, map[float64]int{1: length * length}, counts(false))
	dropped := counts(true)
	require.Equal(t, length*length, dropped[0]+dropped[4])
	require.InEpsilon(t, length*length/4, dropped[4], 0.15)
}

func TestAttentionKeepsWhatIsHiddenOut(t *testing.T) {
	// run gives the output and the three gradients, with some numbers for the last key and the last value.
	run := func(key, value float64, o func(m maker) AttentionOptions) (results [][]float64) {
		m := maker{graph.New()}
		rows := func(name string, last float64) *Node {
			return m.InputOf(name, testkit.Tensor([]float64{1, -1, 0.5, 2, last, last}, 3, 2))
		}
		args := []*Node{rows("queries", 1), rows("keys", key), rows("values", value)}
		y := m.Try(Attention(args[0], args[1], args[2], o(m)))
		gradients, err := autodiff.VJP([]*Node{y}, []*Node{y}, args)
		require.NoError(t, err)
		for _, n := range append([]*Node{y}, gradients...) {
			results = append(results, eval(t, n))
		}
		return results
	}
	padding := func(m maker) AttentionOptions { return AttentionOptions{Mask: m.ints([]int32{1, 1, 0}, 3)} }
	causal := func(maker) AttentionOptions { return AttentionOptions{Causal: true} }
	for _, bad := range []float64{nan, inf} {
		require.Equal(t, run(1, 1, padding), run(bad, bad, padding))
		require.Equal(t, run(1, 1, causal)[0][:4], run(bad, 1, causal)[0][:4], "the earlier queries' outputs")
	}
}
