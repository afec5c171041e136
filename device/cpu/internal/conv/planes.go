package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
)

// planes is a stack of matrices of one shape.
type planes[T simd.Float] struct {
	data       []T
	row, plane int // strides
}

// planeStrides pads rows and planes so that neither falls into a few sets of the cache.
func planeStrides[T simd.Float](rows, cols int) (row, plane int) {
	row = simd.Padded[T](cols)
	if row%128 == 0 {
		row = simd.Pitch(row)
	}
	return row, simd.Pitch(rows * row)
}

func takePlanes[T simd.Float](s *team.Scratch, count, rows, cols int) planes[T] {
	row, plane := planeStrides[T](rows, cols)
	return planes[T]{team.Take[T](s, count*plane), row, plane}
}

// matrix views one plane, from a row on.
func (p planes[T]) matrix(plane, row int) simd.Matrix[T] {
	return simd.Rows(p.data[plane*p.plane+row*p.row:], p.row)
}

// lines views a run of planes for a transform: each plane is a point, and each row from the given one on is a line.
func (p planes[T]) lines(plane, row int) simd.Lines[T] {
	return simd.Lines[T]{Data: p.data, Offset: plane*p.plane + row*p.row, Point: p.plane, Line: p.row}
}

// from returns the stack that starts at a plane, a row and a column.
func (p planes[T]) from(plane, row, col int) planes[T] {
	p.data = p.data[plane*p.plane+row*p.row+col:]
	return p
}

// sumPairwise is [simd.SumPairwise] for a whole stack.
func (p planes[T]) sumPairwise(s *team.Scratch, terms, longest int, part func(dst planes[T], lo, hi int)) {
	simd.SumPairwise(s, simd.Rows(p.data, 0), 1, len(p.data), terms, longest, func(dst simd.Matrix[T], lo, hi int) {
		part(planes[T]{dst.Data, p.row, p.plane}, lo, hi)
	})
}

// whole is the memory of one plane.
func (p planes[T]) whole(plane int) []T { return p.data[plane*p.plane:][:p.plane] }
