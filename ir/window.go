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
