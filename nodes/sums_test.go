package nodes_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	. "github.com/eddy/eddy/nodes"
)

// largestShare is the maximum of a softmax whose exponentials along the axis are 1, and then all 0.1.
func largestShare(m maker, axis int, shape ...int) (*Node, error) {
	logits := m.Try(Slice(m.draw(graph.Fill(math.Log(0.1)), shape...), axis, 1, End))
	margins := make([][2]int, len(shape))
	margins[axis][0] = 1
	return Max(m.Try(Softmax(m.Try(Pad(logits, margins...)), axis)), ReduceOptions{})
}

// A million equal float32 terms, added one after another, are 1% off.
func TestLongSumsKeepTheirAccuracy(t *testing.T) {
	const n = 1 << 20
	tenths := func(m maker, shape ...int) *Node { return m.draw(graph.Fill(0.1), shape...) }
	along := func(axis int) ReduceOptions { return ReduceOptions{Axes: []int{axis}} }
	for name, c := range map[string]struct {
		build recipe
		want  float64
	}{
		"Sum":                {func(m maker) (*Node, error) { return Sum(tenths(m, n), ReduceOptions{}) }, 0.1 * n},
		"Sum of columns":     {func(m maker) (*Node, error) { return Sum(tenths(m, n, 3), along(0)) }, 0.1 * n},
		"Mean of rows":       {func(m maker) (*Node, error) { return Mean(tenths(m, 2, n), along(1)) }, 0.1},
		"Norm":               {func(m maker) (*Node, error) { return Norm(tenths(m, n), ReduceOptions{}) }, 102.4},
		"Softmax of a row":   {func(m maker) (*Node, error) { return largestShare(m, 1, 1, n) }, 1 / (1 + 0.1*(n-1))},
		"Softmax of columns": {func(m maker) (*Node, error) { return largestShare(m, 0, n, 3) }, 1 / (1 + 0.1*(n-1))},
		"a broadcast's gradient": {func(m maker) (*Node, error) {
			bias := tenths(m, 3)
			return m.derivative(t, m.Try(Mul(bias, tenths(m, n, 3))), bias, 1), nil
		}, 0.1 * n},
		"an embedding's gradient": {func(m maker) (*Node, error) {
			table := m.Param("table", graph.Zeros, tensor.Float32, 1, 3)
			rows := m.Try(IndexSelect(table, m.ints(make([]int32, n), n), 0))
			return m.derivative(t, m.Try(Scale(rows, 0.1)), table, 1), nil
		}, 0.1 * n},
		"a gather's gradient": {func(m maker) (*Node, error) {
			x := tenths(m, 2, 2)
			picked := m.Try(Gather(x, m.Const(testkit.Tensor(slices.Repeat([]uint8{0, 1, 1, 0}, n/2), n, 2)), 0))
			return m.derivative(t, m.Try(Scale(picked, 0.1)), x, 1), nil
		}, 0.1 * n / 2},
	} {
		t.Run(name, func(t *testing.T) {
			m := maker{graph.New()}
			for _, got := range eval(t, m.Try(c.build(m))) {
				require.InEpsilon(t, c.want, got, 1e-5)
			}
		})
	}
}
