package views_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/internal/views"
	"github.com/eddy/eddy/ir"
)

// places lists where a window has each element, in row-major order.
func places(w ir.Window, shape ir.Shape) []int {
	list := make([]int, shape.Size())
	for i := range list {
		list[i] = w.Offset
		for axis, stride := range shape.Strides() {
			list[i] += i / stride % shape[axis] * w.Strides[axis]
		}
	}
	return list
}

func TestAReshapedWindowFindsTheSameElements(t *testing.T) {
	reshaped := 0
	rapid.Check(t, func(t *rapid.T) {
		factors := rapid.SliceOfN(rapid.IntRange(1, 3), 1, 6).Draw(t, "factors")
		group := func() ir.Shape {
			shape := ir.Shape{1}
			for _, factor := range factors {
				if rapid.Bool().Draw(t, "cut") {
					shape = append(shape, 1)
				}
				shape[len(shape)-1] *= factor
			}
			return shape
		}
		from, to := group(), group()
		axis := rapid.IntRange(0, len(from)-1).Draw(t, "axis")
		window := ir.Window{Offset: 5, Strides: from.With(axis, from[axis]+rapid.IntRange(0, 1).Draw(t, "gap")).Strides()}
		other, ok := views.Reshaped(window, from, to)
		require.True(t, ok || !window.IsDense(from))
		if ok {
			reshaped++
			require.Equal(t, places(window, from), places(other, to))
		}
	})
	require.Positive(t, reshaped)
}
