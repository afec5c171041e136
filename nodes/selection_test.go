package nodes_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	. "github.com/eddy/eddy/nodes"
)

// derivative differentiates the sum of y, some number of times.
func (m maker) derivative(t *testing.T, y, x *Node, order int) *Node {
	for range order {
		require.NoError(t, m.Err())
		gradients, err := autodiff.Grad(m.Try(Sum(y, ReduceOptions{})), x)
		require.NoError(t, err)
		y = gradients[0]
	}
	return y
}

func TestDerivativesAtAwkwardPoints(t *testing.T) {
	all := ReduceOptions{}
	type formula func(m maker, x *Node) (*Node, error)
	rootOf := func(f formula) formula {
		return func(m maker, x *Node) (*Node, error) { return Sqrt(m.Try(f(m, x))) }
	}
	wherePositive := func(f formula) formula {
		return func(m maker, x *Node) (*Node, error) {
			return Where(m.Try(Greater(x, m.row(0))), m.Try(f(m, x)), m.row(0))
		}
	}
	for name, c := range map[string]struct {
		f     formula
		order int
		x     []float64
		want  []float64
	}{
		// An infinite gradient arrives at a closed branch.
		"root of Clamp":   {rootOf(func(_ maker, x *Node) (*Node, error) { return Clamp(x, 0, inf) }), 1, []float64{-1e-7, 4}, []float64{0, 0.25}},
		"root of Maximum": {rootOf(func(m maker, x *Node) (*Node, error) { return Maximum(m.row(0), x) }), 2, []float64{-1, 1}, []float64{0, -0.25}},
		"root of Minimum": {rootOf(func(m maker, x *Node) (*Node, error) { return Minimum(x, m.row(0)) }), 1, []float64{1}, []float64{0}},
		"root of Max":     {rootOf(func(_ maker, x *Node) (*Node, error) { return Max(x, all) }), 1, []float64{-1, 0}, []float64{0, inf}},
		"root of Min":     {rootOf(func(_ maker, x *Node) (*Node, error) { return Min(x, all) }), 1, []float64{1, 0}, []float64{0, inf}},
		"root of Abs":     {rootOf(func(_ maker, x *Node) (*Node, error) { return Abs(x) }), 1, []float64{0, -4}, []float64{0, -0.25}},
		"root of ReLU":    {rootOf(func(_ maker, x *Node) (*Node, error) { return ReLU(x) }), 3, []float64{0, -1, 1}, []float64{0, 0, 0.375}},
		"root of Norm":    {rootOf(func(_ maker, x *Node) (*Node, error) { return Norm(x, all) }), 1, []float64{0, 0}, []float64{0, 0}},
		"root of MeanAbsoluteError": {
			rootOf(func(m maker, x *Node) (*Node, error) { return MeanAbsoluteError(x, m.row(1, 2)) }), 1, []float64{1, 2}, []float64{0, 0},
		},
		"root of AbsDiff": {rootOf(func(m maker, x *Node) (*Node, error) {
			return Correlation(m.Try(Reshape(x, 1, 1, 1, 2)), m.of([]float64{1, 2}, 1, 1, 1, 2), CorrelationOptions{AbsDiff: true})
		}), 1, []float64{1, 6}, []float64{0, 0.25}},

		// The closed branch's own slope is infinite or NaN.
		"guarded Log":  {wherePositive(func(_ maker, x *Node) (*Node, error) { return Log(x) }), 1, []float64{0, -1, 2}, []float64{0, 0, 0.5}},
		"guarded Sqrt": {wherePositive(func(_ maker, x *Node) (*Node, error) { return Sqrt(x) }), 2, []float64{0, -1, 1}, []float64{0, 0, -0.25}},
		"guarded Div":  {wherePositive(func(m maker, x *Node) (*Node, error) { return Div(m.row(1), x) }), 1, []float64{0, 2}, []float64{0, -0.25}},
		"guarded entropy": {
			wherePositive(func(m maker, x *Node) (*Node, error) { return Mul(x, m.Try(Log(x))) }), 1, []float64{0, 1}, []float64{0, 1},
		},
		"guarded length": {func(m maker, x *Node) (*Node, error) {
			length := m.Try(Sqrt(m.Try(Sum(m.Try(Square(x)), all))))
			return Where(length, m.Try(Div(x, length)), x)
		}, 1, []float64{0, 0}, []float64{1, 1}},
		"guarded square of Log": {
			wherePositive(func(m maker, x *Node) (*Node, error) { return Square(m.Try(Log(x))) }), 2, []float64{0, 1}, []float64{0, 2},
		},
		"clamped Log": {func(m maker, x *Node) (*Node, error) { return Clamp(m.Try(Log(x)), -100, 100) }, 1, []float64{0, 2}, []float64{0, 0.5}},
		"clamped Exp": {func(m maker, x *Node) (*Node, error) { return Clamp(m.Try(Exp(x)), 0.5, 100) }, 1, []float64{1000, 0}, []float64{0, 1}},

		// The function is smooth, though it is computed in pieces.
		"Softplus":        {func(_ maker, x *Node) (*Node, error) { return Softplus(x) }, 2, []float64{0, 1000, -1000}, []float64{0.25, 0, 0}},
		"Softplus, first": {func(_ maker, x *Node) (*Node, error) { return Softplus(x) }, 1, []float64{0, inf, -inf}, []float64{0.5, 1, 0}},
		"Softplus, fourth": {
			func(_ maker, x *Node) (*Node, error) { return Softplus(x) }, 4, []float64{0}, []float64{-0.125},
		},
		"BinaryCrossEntropy": {func(m maker, x *Node) (*Node, error) { return BinaryCrossEntropy(x, m.row(1)) }, 2, []float64{0}, []float64{0.25}},
		"BinaryCrossEntropy, certain": {
			func(m maker, x *Node) (*Node, error) { return BinaryCrossEntropy(x, m.row(1, 0)) }, 0, []float64{inf, -inf}, []float64{0},
		},
		"CrossEntropy by its target": {func(m maker, x *Node) (*Node, error) {
			return CrossEntropy(m.of([]float64{0, 0}, 1, 2), m.Try(Reshape(x, 1, 2)))
		}, 1, []float64{0, 1}, []float64{math.Ln2, math.Ln2}},
		"CrossEntropy with a masked class": {func(m maker, x *Node) (*Node, error) {
			return CrossEntropy(m.Try(Reshape(x, 1, 3)), m.of([]float64{1, 0, 0}, 1, 3))
		}, 1, []float64{0, 0, -inf}, []float64{-0.5, 0.5, 0}},
		"ignored logits": {func(m maker, x *Node) (*Node, error) {
			return WeightedCrossEntropy(m.Try(Reshape(x, 2, 2)), m.ints([]int32{1, -100}, 2), ClassOptions{Ignore: []int{-100}})
		}, 1, []float64{0, 0, -inf, nan}, []float64{0.5, -0.5, 0, 0}},
		"SmoothL1Error, far": {func(m maker, x *Node) (*Node, error) {
			return SmoothL1Error(x, m.row(0, 0), SmoothL1Options{})
		}, 1, []float64{inf, -1e300}, []float64{0.5, -0.5}},
		"Pow at 0": {func(m maker, x *Node) (*Node, error) { return Pow(x, m.row(0, 1, 2, 3)) }, 3, []float64{0, 0, 0, 0}, []float64{0, 0, 0, 6}},
	} {
		t.Run(name, func(t *testing.T) {
			m := maker{graph.New()}
			x := m.InputOf("x", testkit.Tensor(c.x, len(c.x)))
			testkit.Close(t, c.want, eval(t, m.derivative(t, m.Try(c.f(m, x)), x, c.order)), 1e-12)
		})
	}
}

func TestBinaryCrossEntropyKeepsASmallLoss(t *testing.T) {
	m := maker{graph.New()}
	logit, target := m.Const(testkit.Tensor([]float32{30}, 1)), m.Const(testkit.Tensor([]float32{1}, 1))
	require.InEpsilon(t, math.Exp(-30), eval(t, m.Try(BinaryCrossEntropy(logit, target)))[0], 1e-5)
}

func TestAClosedBranchIsSelectedOnTheTapeMachine(t *testing.T) {
	m := maker{graph.New()}
	x := m.InputOf("x", testkit.Tensor([]float32{-1e-7, 0, 4}, 3))
	zero := m.Const(testkit.Tensor([]float32{0}, 1))
	guarded := m.Try(Where(m.Try(Greater(x, zero)), m.Try(Log(x)), zero))
	root := m.Try(Sqrt(m.Try(Clamp(m.Try(Shift(x, -3)), 0, inf))))
	gradients, err := gorgonia.Grad(m.Try(Sum(m.Try(Add(guarded, root)), ReduceOptions{})), x)
	require.NoError(t, err)
	require.NoError(t, gorgonia.NewTapeMachine(m.ExprGraph).RunAll())
	require.Equal(t, []float64{0, 0, 0.75}, testkit.Values(t, gradients[0].Value()))
}
