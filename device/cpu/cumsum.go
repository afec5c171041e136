package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

func cumSum[T ir.Number](p ir.CumSum, s signature) kernel {
	if s.out.DType.IsFloat() {
		return cumSumIn[float64, T](p, s)
	}
	return cumSumIn[int64, T](p, s)
}

// cumSumIn keeps its running sums in the type Sum.
func cumSumIn[Sum, T ir.Number](p ir.CumSum, s signature) kernel {
	v := viewAlong(s.out.Shape, p.Axis)
	firstRow, step := 0, v.cols
	if p.Reverse {
		firstRow, step = (v.rows-1)*v.cols, -v.cols
	}
	return func(c *call) {
		dst, src := result[T](c), operand[T](c, 0)
		v.eachColumnRange(c, func(s *team.Scratch, matrix, first, count int) {
			at := v.start(matrix, first) + firstRow
			if count == 1 {
				sumColumn[Sum](dst, src, at, step, v.rows)
				return
			}
			sums := team.Take[Sum](s, count)
			clear(sums)
			for range v.rows {
				addRow(dst[at:], src[at:], sums)
				at += step
			}
		})
	}
}

func sumColumn[Sum, T ir.Number](dst, src []T, at, step, length int) {
	var sum Sum
	for range length {
		sum += Sum(src[at])
		dst[at] = T(sum)
		at += step
	}
}

// addRow adds a row to the running sums of its columns, and writes those.
func addRow[Sum, T ir.Number](dst, src []T, sums []Sum) {
	dst = dst[:len(sums)]
	for col, x := range src[:len(sums)] {
		sums[col] += Sum(x)
		dst[col] = T(sums[col])
	}
}
