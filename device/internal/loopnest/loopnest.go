// Package loopnest turns the axes of strided tensors into as few nested loops as walk them together.
package loopnest

import (
	"slices"

	"github.com/eddy/eddy/internal/views"
	"github.com/eddy/eddy/ir"
)

// Loop is one level of a nest, with its stride in each tensor.
type Loop struct {
	Count   int
	Strides []int
}

// Merge lists a shape's axes as loops, the outermost first. It drops the axes of
// length 1, and merges neighbours that are contiguous in every tensor.
func Merge(shape ir.Shape, strides ...[]int) []Loop {
	var loops []Loop
	for axis, count := range shape {
		if count == 1 {
			continue
		}
		inner := Loop{count, make([]int, len(strides))}
		for i := range strides {
			inner.Strides[i] = strides[i][axis]
		}
		if last := len(loops) - 1; last >= 0 && continues(loops[last], inner) {
			loops[last] = Loop{loops[last].Count * count, inner.Strides}
		} else {
			loops = append(loops, inner)
		}
	}
	return loops
}

// continues reports whether each turn of the outer loop starts where the inner one has ended.
func continues(outer, inner Loop) bool {
	return slices.EqualFunc(outer.Strides, inner.Strides, func(o, i int) bool { return o == i*inner.Count })
}

// BroadcastStrides gives the strides at which a dense tensor is read when it is repeated to a shape of that rank.
func BroadcastStrides(shape ir.Shape, rank int) []int {
	return views.Broadcast(ir.Dense(shape), shape, rank).Strides
}
