package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

func put[T ir.Number](p ir.Put, s signature) kernel {
	whole, picked := viewAlong(s.in[0].Shape, p.Axis), viewAlong(s.in[1].Shape, p.Axis)
	return func(c *call) {
		whole.eachColumnRange(c, func(s *team.Scratch, matrix, first, count int) {
			x := simd.Rows(operand[T](c, 0)[whole.start(matrix, first):], whole.cols)
			at := picked.start(matrix, first)
			index := simd.Rows(operand[int64](c, 1)[at:], picked.cols)
			if p.Gradient {
				left := simd.Rows(team.Take[T](s, whole.rows*count), count)
				simd.Copy(left, x, whole.rows, count)
				takeBack(simd.Rows(result[T](c)[at:], picked.cols), left, index, picked.rows, count, whole.rows)
				return
			}
			out := simd.Rows(result[T](c)[whole.start(matrix, first):], whole.cols)
			simd.Copy(out, x, whole.rows, count)
			overwrite(out, simd.Rows(operand[T](c, 2)[at:], picked.cols), index, picked.rows, count, whole.rows)
		})
	}
}

// overwrite writes rows × cols values into the rows of dst, which has that length, that the index names.
func overwrite[T ir.Number](dst, values simd.Matrix[T], index simd.Matrix[int64], rows, cols, length int) {
	for row := range rows {
		for col := range cols {
			at := row*index.Row + col
			dst.Data[checkPlace(index.Data[at], length)*dst.Row+col] = values.Data[at]
		}
	}
}

// takeBack undoes [overwrite], from the last value to the first: it moves each element of src out, and leaves 0.
func takeBack[T ir.Number](values, src simd.Matrix[T], index simd.Matrix[int64], rows, cols, length int) {
	for row := rows - 1; row >= 0; row-- {
		for col := range cols {
			at := row*index.Row + col
			element := &src.Data[checkPlace(index.Data[at], length)*src.Row+col]
			values.Data[at] = *element
			*element = 0
		}
	}
}
