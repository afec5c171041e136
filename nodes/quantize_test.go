package nodes_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	. "github.com/eddy/eddy/nodes"
)

func TestQuantizeRoundsHalvesToEvenAndClamps(t *testing.T) {
	m := maker{graph.New()}
	y := m.Try(Quantize(m.row(0.9, 1, 3, 5, -3, 254, 255, -300, -inf, nan), 254))
	testkit.Close(t, []float64{0, 0, 4, 4, -4, 254, 254, -254, -254, nan}, eval(t, y), 0)
}

func TestQuantizeFollowsItsFormulaInBothTypes(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		limit, m := float64(rapid.Float32Range(1e-3, 1e3).Draw(r, "range")), maker{graph.New()}
		x, want := []float64{limit / 2, -limit / 2}, []float64{64, -64} // ties
		for _, steps := range rapid.SliceOf(rapid.IntRange(-140, 140)).Draw(r, "steps") {
			x = append(x, (float64(steps)+rapid.Float64Range(-0.499, 0.499).Draw(r, "off"))*limit/127)
			want = append(want, math.Max(-127, math.Min(float64(steps), 127)))
		}
		narrow := make([]float32, len(x))
		for i := range x {
			narrow[i] = float32(x[i])
		}
		for _, in := range []*Node{m.row(x...), m.Const(testkit.Tensor(narrow, len(x)))} {
			testkit.Close(r, want, eval(t, m.Try(Scale(m.Try(Quantize(in, limit)), 127/limit))), 1e-6)
		}
	})
}

func TestAPoolWithARangeSeesInt8AndPassesTheGradientInsideIt(t *testing.T) {
	m := maker{graph.New()}
	x := m.InputOf("x", testkit.Tensor([]float64{3.9, 4.1, 254, 7, 300, 1}, 1, 1, 1, 6))
	options := PoolOptions{Kernel: two(1, 2), InputRange: 254}
	y, index, err := MaxPool2DWithIndex(x, options)
	require.NoError(t, err)
	require.Equal(t, []float64{4, 254, 254}, eval(t, y))
	require.Equal(t, []float64{0, 2, 4}, eval(t, index))
	require.Equal(t, []float64{4, 131, 127}, eval(t, m.Try(AvgPool2D(x, options))))
	gradients, err := autodiff.VJP([]*Node{y}, []*Node{y}, []*Node{x})
	require.NoError(t, err)
	require.Equal(t, []float64{4, 0, 254, 0, 0, 0}, eval(t, gradients[0]))

	for _, options.InputRange = range []float64{-1, nan, inf, 1e-45} {
		_, err = AvgPool2D(x, options)
		require.ErrorContains(t, err, "quantize: the range must be")
	}
}
