package nodes_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	. "github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/op"
)

// elementaryCases adds to the sweep the trigonometric, hyperbolic and rounding functions, Resize and FrozenBatchNorm.
func elementaryCases() map[string]sweepCase {
	of := func(b behaviour, f func(*Node) (*Node, error), points ...float64) sweepCase {
		return sweepCase{b, func(s *sweep) (*Node, error) { return f(s.vector(points...)) }}
	}
	quotients := func(f func(a, b *Node) (*Node, error)) sweepCase {
		return sweepCase{smooth, func(s *sweep) (*Node, error) { return f(s.at([]float64{0.3, 2.2, -3.3}, 3, 1), s.vector(1, -1, 5)) }}
	}
	integer := func(s *sweep, n int64) *Node { return s.Const(testkit.Tensor([]int64{n}, 1)) }
	return map[string]sweepCase{
		"Tan": of(smooth, Tan, 0, 1, -1), "Sinh": of(smooth, Sinh, 0, 1, -1), "Cosh": of(smooth, Cosh, 0, 1, -1),
		"Asin": of(smooth, Asin, 0, 0.5, -0.5), "Acos": of(smooth, Acos, 0, 0.5, -0.5), "Atan": of(smooth, Atan, 0, 1, -1, 30),
		"Asinh": of(smooth, Asinh, 0, 1, -1), "Acosh": of(smooth, Acosh, 1.5, 3), "Atanh": of(smooth, Atanh, 0, 0.5, -0.5),
		"Ceil": of(jumping, Ceil, 0, 1, -1), "Round": of(jumping, Round, 0.5, 1, -1.5),
		"FMod": quotients(FMod), "Remainder": quotients(Remainder),
		"Resize/cubic": {smooth, func(s *sweep) (*Node, error) {
			return Resize(s.special(2, 5, 2), 1, ResizeOptions{Length: integer(s, 3), Filter: op.CubicFilter, Antialias: true})
		}},
		"FrozenBatchNorm": {smooth, func(s *sweep) (*Node, error) {
			return FrozenBatchNorm(s.special(2, 2, 3), s.vector(0, 1), s.vector(1, 0.5), NormOptions{Weight: s.vector(0, -1), Bias: s.vector(1, 0)})
		}},
	}
}

// sameNumbers requires each number within a few roundings of its own size, and NaNs and infinities in the same places.
func sameNumbers(t *testing.T, want, got float64, about ...any) {
	t.Helper()
	agree := want == got || math.IsNaN(want) && math.IsNaN(got) || math.Abs(want-got) <= 1e-13*math.Abs(want) && !math.IsInf(want, 0)
	require.True(t, agree, "%v: got %v, want %v", about, got, want)
}

func TestFunctionsAgreeWithGo(t *testing.T) {
	points := []float64{0, nan}
	for _, x := range []float64{1e-200, 1e-9, 0.3, 0.5, 0.9, 1, 1.5, 2.5, 40, 1e9, 1e15, 1e200, inf} {
		points = append(points, x, -x)
	}
	for name, c := range map[string]struct {
		ours func(*Node) (*Node, error)
		want func(float64) float64
	}{
		"Sinh": {Sinh, math.Sinh}, "Cosh": {Cosh, math.Cosh}, "Asin": {Asin, math.Asin}, "Acos": {Acos, math.Acos}, "Atan": {Atan, math.Atan},
		"Asinh": {Asinh, math.Asinh}, "Acosh": {Acosh, math.Acosh}, "Atanh": {Atanh, math.Atanh}, "Tan": {Tan, math.Tan},
		"Ceil": {Ceil, math.Ceil}, "Round": {Round, math.RoundToEven},
	} {
		m := maker{graph.New()}
		for i, got := range eval(t, m.Try(c.ours(m.row(points...)))) {
			sameNumbers(t, c.want(points[i]), got, name, points[i])
		}
	}
}

func TestRemaindersTakeTheRightSign(t *testing.T) {
	m := maker{graph.New()}
	a, b := m.row(7, -7, 7, -7, 6, 2), m.row(3, 3, -3, -3, -3, inf)
	require.Equal(t, []float64{1, -1, 1, -1, 0, 2}, eval(t, m.Try(FMod(a, b))))
	require.Equal(t, []float64{1, 2, -2, -1, 0, 2}, eval(t, m.Try(Remainder(a, b))))
	wide, divisors := m.Const(testkit.Tensor([]int64{1<<62 + 1, -7}, 2)), m.Const(testkit.Tensor([]int64{-2, 3}, 2))
	require.Equal(t, []float64{-1, 2}, eval(t, m.Try(Remainder(wide, divisors))))
}
