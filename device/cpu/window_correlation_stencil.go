package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
)

// stencil sets each element of a small matrix to a weighted sum of 2 × 2 neighbours in another, with a vector along each line.
type stencil[T simd.Float] struct {
	simd.Taps[T]
	pitch int // of the source, if the taps hold all four neighbours for that; else 0
}

func takeStencil[T simd.Float](s *team.Scratch, lines int) stencil[T] {
	return stencil[T]{Taps: simd.Taps[T]{Start: team.Take[int32](s, lines+1), Index: team.Take[int32](s, 4*lines), Weight: team.Take[T](s, 4*lines)}}
}

// apply fills some lines of dst. The lines of src lie pitch apart. A neighbour whose weight is 0 is not read.
func (s *stencil[T]) apply(dst simd.Matrix[T], src []T, pitch int, weights [4]T, lines, length int) {
	count := 4
	if s.pitch != pitch || weights[0]*weights[1]*weights[2]*weights[3] == 0 {
		count = s.setIndex(pitch, &weights)
	}
	if count == 0 {
		simd.Clear(dst, lines, length)
		return
	}
	for line := range lines {
		*(*[4]T)(s.Weight[line*count:]) = weights
	}
	s.Inputs = int(s.Index[lines*count-1]) + 1
	s.Outputs(0, lines).Gather(dst, simd.Rows(src, 1), length)
}

// setIndex lists the neighbours that have a weight, and counts them. It moves their weights to the front.
func (s *stencil[T]) setIndex(pitch int, weights *[4]T) (count int) {
	var offsets [4]int32
	for i, weight := range weights {
		if weight != 0 {
			offsets[count] = int32(i/2*pitch + i%2)
			weights[count] = weight
			count++
		}
	}
	s.Start[0] = 0
	for line := range len(s.Start) - 1 {
		for i, offset := range offsets {
			s.Index[line*count+i] = int32(line*pitch) + offset
		}
		s.Start[line+1] = int32((line + 1) * count)
	}
	s.pitch = 0
	if count == 4 {
		s.pitch = pitch
	}
	return count
}
