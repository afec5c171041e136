package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

func softmax[T simd.Float](p ir.Softmax, s signature) kernel {
	shape := s.out.Shape
	outer, length, inner := shape[:p.Axis].Size(), shape[p.Axis], shape[p.Axis+1:].Size()
	down := func(s *team.Scratch, y, x simd.Matrix[T], n int) {
		normalise(p.Log, y, x, length, n, func(f simd.Func, m simd.Matrix[T]) simd.Matrix[T] {
			line := team.Take[T](s, n)
			foldDownPairwise(s, f, line, m, length, n)
			return simd.Rows(line, 0)
		})
	}
	if inner == 1 && length < 16 && outer >= 16 { // too short for vectors, which so run across the lines
		return func(c *call) {
			c.Range(outer, 4*length, func(s *team.Scratch, lo, hi int) {
				lines := simd.Rows(team.Take[T](s, length*simd.Pitch(hi-lo)), simd.Pitch(hi-lo))
				simd.Transpose(lines, simd.Rows(operand[T](c, 0)[lo*length:], length), hi-lo, length)
				results := simd.Rows(team.Take[T](s, len(lines.Data)), lines.Row)
				down(s, results, lines, hi-lo)
				simd.Transpose(simd.Rows(result[T](c)[lo*length:], length), results, length, hi-lo)
			})
		}
	}
	if inner == 1 {
		return func(c *call) {
			c.Range(outer, 4*length, func(s *team.Scratch, lo, hi int) {
				y, x := simd.Rows(result[T](c)[lo*length:], length), simd.Rows(operand[T](c, 0)[lo*length:], length)
				normalise(p.Log, y, x, hi-lo, length, func(f simd.Func, m simd.Matrix[T]) simd.Matrix[T] {
					column := simd.Matrix[T]{Data: team.Take[T](s, hi-lo), Row: 1}
					foldAlongPairwise(s, f, column.Data, m, hi-lo, length)
					return column
				})
			})
		}
	}
	const width = 256
	across := intmath.CeilDiv(inner, width)
	return func(c *call) {
		c.Range(outer*across, length*min(inner, width), func(s *team.Scratch, lo, hi int) {
			for block := lo; block < hi; block++ {
				row, col := block/across*length, block%across*width
				down(s, simd.Rows(result[T](c), inner).At(row, col), simd.Rows(operand[T](c, 0), inner).At(row, col), min(width, inner-col))
			}
		})
	}
}

// normalise takes the softmax of a block. fold reduces a block along the axis,
// into scratch memory, and returns that as a view of the block's shape.
func normalise[T simd.Float](logarithm bool, y, x simd.Matrix[T], rows, n int, fold func(simd.Func, simd.Matrix[T]) simd.Matrix[T]) {
	peak := fold(simd.Max, x)
	simd.Map(simd.Sub, y, x, peak, rows, n, 0)
	simd.Apply(simd.Exp, y, y, rows, n)
	total := fold(simd.Add, y)
	if !logarithm {
		simd.Map(simd.Div, y, y, total, rows, n, 0)
		return
	}
	flat := simd.Rows(total.Data, 0)
	simd.Apply(simd.Log, flat, flat, 1, len(flat.Data))
	simd.Map(simd.Sub, y, x, peak, rows, n, 0)
	simd.Map(simd.Sub, y, y, total, rows, n, 0)
}
