package ir

import (
	"fmt"
	"slices"
)

// Window says where a tensor lies within a buffer: element (i, j, …) is element Offset + i*Strides[0] + j*Strides[1] + … of the buffer.
type Window struct {
	Offset  int
	Strides []int
}

// Dense is the window of a row-major tensor that has a buffer to itself.
func Dense(s Shape) Window { return Window{Strides: s.Strides()} }

func (w Window) String() string { return fmt.Sprintf("at %d by %v", w.Offset, w.Strides) }

// IsDense reports whether the elements of a tensor of that shape follow one another in row-major order.
func (w Window) IsDense(s Shape) bool { return w.Run(s) == s.Size() }

// Run is how many elements at the end of the shape follow one another without a gap.
func (w Window) Run(s Shape) int {
	run := 1
	for axis, n := range slices.Backward(s) {
		if n != 1 && w.Strides[axis] != run {
			break
		}
		run *= n
	}
	return run
}

// Extent counts the elements of the buffer from the tensor's first to its last.
func (w Window) Extent(s Shape) int {
	if s.IsEmpty() {
		return 0
	}
	extent := 1
	for axis, n := range s {
		extent += (n - 1) * w.Strides[axis]
	}
	return extent
}

// Cropped is the window of a box within w's tensor.
func (w Window) Cropped(box Box) Window {
	inner := Window{w.Offset, make([]int, len(w.Strides))}
	for axis, stride := range w.Strides {
		inner.Offset += box.Start[axis] * stride
		inner.Strides[axis] = box.Step[axis] * stride
	}
	return inner
}

// Transposed is the window of the transposed tensor.
func (w Window) Transposed(t Transpose) Window { return Window{w.Offset, Permute(w.Strides, t.Order)} }

// Reshaped is the window of the same elements under another shape of the same size.
// There is none if an axis of the new shape would have to step over a gap.
func (w Window) Reshaped(from, to Shape) (_ Window, ok bool) {
	reshaped := Window{w.Offset, make([]int, len(to))}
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
				return Window{}, false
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
func (w Window) Broadcast(s Shape, rank int) Window {
	strides := make([]int, rank)
	for axis, n := range s {
		if n != 1 {
			strides[rank-len(s)+axis] = w.Strides[axis]
		}
	}
	return Window{w.Offset, strides}
}
