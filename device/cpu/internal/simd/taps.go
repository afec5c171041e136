package simd

import (
	"unsafe"

	"github.com/eddy/eddy/device/cpu/internal/team"
)

// Taps is a sparse linear map of rows, laid out as [ir.Taps] is. Its indices
// must lie below Inputs: the kernels check that many rows, not each index.
type Taps[T Float] struct {
	Inputs       int
	Start, Index []int32
	Weight       []T
}

// Outputs returns the map that gives only the outputs from lo up to hi.
func (t Taps[T]) Outputs(lo, hi int) Taps[T] {
	t.Start = t.Start[lo : hi+1]
	return t
}

// Gather sets each row of dst to its weighted sum of rows of src. Rows have n contiguous elements.
func (t Taps[T]) Gather(dst, src Matrix[T], n int) {
	if fast := assembly[T](); fast != nil {
		t.run(fast.gather, dst, src, n)
		return
	}
	for o := range len(t.Start) - 1 {
		row := dst.Data[o*dst.Row:][:n]
		clear(row)
		for tap := t.Start[o]; tap < t.Start[o+1]; tap++ {
			AddScaled(row, src.Data[int(t.Index[tap])*src.Row:][:n], t.Weight[tap])
		}
	}
}

// GatherPairwise is [Taps.Gather] for outputs with many taps, which it adds pairwise in runs of at most longest.
func (t Taps[T]) GatherPairwise(s *team.Scratch, dst, src Matrix[T], n, longest int) {
	s.Scope(func() {
		part := t
		part.Start = team.Take[int32](s, 2)
		for o, first := range t.Start[:len(t.Start)-1] {
			SumPairwise(s, dst.At(o, 0), 1, n, int(t.Start[o+1]-first), longest, func(sum Matrix[T], lo, hi int) {
				part.Start[0], part.Start[1] = first+int32(lo), first+int32(hi)
				part.Gather(sum, src, n)
			})
		}
	})
}

// Scatter is the transpose of [Taps.Gather]: it adds each row of src, weighted, to rows of dst.
func (t Taps[T]) Scatter(dst, src Matrix[T], n int) {
	if fast := assembly[T](); fast != nil {
		t.run(fast.scatter, src, dst, n)
		return
	}
	for o := range len(t.Start) - 1 {
		for tap := t.Start[o]; tap < t.Start[o+1]; tap++ {
			AddScaled(dst.Data[int(t.Index[tap])*dst.Row:][:n], src.Data[o*src.Row:][:n], t.Weight[tap])
		}
	}
}

func (t Taps[T]) run(kernel tapsKernel, dense, sparse Matrix[T], n int) {
	outputs := len(t.Start) - 1
	taps := t.Start[outputs]
	kernel(dense.pointer(outputs, n), sparse.pointer(t.Inputs, n), first(t.Weight[:taps]),
		&t.Start[0], unsafe.SliceData(t.Index[:taps]), outputs, n, 4*dense.Row, 4*sparse.Row)
}

// AddScaled adds weight times src to dst, without vectors.
func AddScaled[T Float](dst, src []T, weight T) {
	for j, x := range src[:len(dst)] {
		dst[j] += weight * x
	}
}
