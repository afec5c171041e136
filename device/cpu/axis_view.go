package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// axisView sees a tensor as matrices whose columns run along one of its axes.
type axisView struct{ matrices, rows, cols int }

func viewAlong(shape ir.Shape, axis int) axisView {
	return axisView{shape[:axis].Size(), shape[axis], shape[axis+1:].Size()}
}

// start is the offset of an element in the first row of a matrix.
func (v axisView) start(matrix, col int) int { return matrix*v.rows*v.cols + col }

// eachColumnRange covers the matrices with tasks that take whole columns.
func (v axisView) eachColumnRange(c *call, body func(s *team.Scratch, matrix, first, count int)) {
	if v.matrices < c.Size() {
		eachChannelRange(c, ir.Images{N: v.matrices, C: v.cols}, body)
		return
	}
	c.Range(v.matrices, v.rows*v.cols, func(s *team.Scratch, lo, hi int) {
		for matrix := lo; matrix < hi; matrix++ {
			s.Scope(func() { body(s, matrix, 0, v.cols) })
		}
	})
}

// checkPlace fails the run if an index is out of range.
func checkPlace(place int64, length int) int {
	if uint64(place) >= uint64(length) {
		panic(indexError{place, length})
	}
	return int(place)
}
