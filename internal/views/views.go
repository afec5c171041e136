// Package views works out where a crop, a transposition, a reshape or a broadcast of a tensor lies in
// that tensor's buffer. The executor's passes and the devices use it to read such a tensor without a copy.
package views

import (
	"slices"

	"github.com/eddy/eddy/ir"
)

// Cropped is the window of a box within w's tensor.
func Cropped(w ir.Window, box ir.Box) ir.Window {
	inner := ir.Window{Offset: w.Offset, Strides: make([]int, len(w.Strides))}
	for axis, stride := range w.Strides {
		inner.Offset += box.Start[axis] * stride
		inner.Strides[axis] = box.Step[axis] * stride
	}
	return inner
}

// Transposed is the window of the transposed tensor.
func Transposed(w ir.Window, t ir.Transpose) ir.Window {
	return ir.Window{Offset: w.Offset, Strides: ir.Permute(w.Strides, t.Order)}
}

// Reshaped is the window of the same elements under another shape of the same size.
// There is none if an axis of the new shape would have to step over a gap.
func Reshaped(w ir.Window, from, to ir.Shape) (_ ir.Window, ok bool) {
	reshaped := ir.Window{Offset: w.Offset, Strides: make([]int, len(to))}
	// From the last axis on, the new axes take their lengths out of runs of old axes that have one stride between them.
	old, left, stride := len(from)-1, 1, 1
	for axis, n := range slices.Backward(to) {
		for n > 1 && left%n != 0 {
			switch {
			case from[old] == 1:
			case left == 1:
				left, stride = from[old], w.Strides[old]
			case w.Strides[old] == left*stride:
				left *= from[old]
			default:
				return ir.Window{}, false
			}
			old--
		}
		reshaped.Strides[axis] = stride
		left /= max(n, 1)
		stride *= n
	}
	return reshaped, true
}

// Broadcast is the window that reads a tensor of shape s as if it were repeated to a shape of that rank.
func Broadcast(w ir.Window, s ir.Shape, rank int) ir.Window {
	strides := make([]int, rank)
	for axis, n := range s {
		if n != 1 {
			strides[rank-len(s)+axis] = w.Strides[axis]
		}
	}
	return ir.Window{Offset: w.Offset, Strides: strides}
}
