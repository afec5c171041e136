package cpu

import (
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/device/internal/loopnest"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// offsets holds one number for each of up to three tensors: the result, and then the operands.
type offsets [3]int

// loop is a [loopnest.Loop] in a form that kernels can copy without allocating.
type loop struct {
	count   int
	strides offsets
}

// nest walks strided tensors together. Its two innermost loops, the rows and
// the columns, are left to vector kernels.
type nest struct {
	outer      []loop
	rows, cols loop
}

// loops is [loopnest.Merge].
func loops(shape ir.Shape, strides ...[]int) (list []loop) {
	for _, merged := range loopnest.Merge(shape, strides...) {
		l := loop{count: merged.Count}
		copy(l.strides[:], merged.Strides)
		list = append(list, l)
	}
	return list
}

// newNest makes a nest whose columns have a stride of 0 or 1, as [simd.Map] needs.
func newNest(list []loop) nest {
	single := loop{count: 1}
	if len(list) == 0 || slices.Max(list[len(list)-1].strides[:]) > 1 {
		list = append(list, single)
	}
	if len(list) == 1 {
		list = slices.Insert(list, 0, single)
	}
	last := len(list) - 1
	return nest{list[:last-1], list[last-1], list[last]}
}

// each covers the nest, in parallel, with blocks of rows that are at most that wide.
func (n nest) each(t *team.Team, width int, body func(s *team.Scratch, at offsets, rows, cols int)) {
	across := intmath.CeilDiv(n.cols.count, width)
	width = min(intmath.CeilDiv(intmath.CeilDiv(n.cols.count, across), 16)*16, n.cols.count)
	across = intmath.CeilDiv(n.cols.count, width)
	height := min(intmath.CeilDiv(team.Grain/width, 8)*8, n.rows.count)
	if width > team.Grain/8 {
		height = min(max(team.Grain/width, 1), n.rows.count)
	}
	down := intmath.CeilDiv(n.rows.count, height)
	t.Range(count(n.outer)*down*across, height*width, func(s *team.Scratch, lo, hi int) {
		for block := lo; block < hi; block++ {
			row, col := block/across%down*height, block%across*width
			at := locate(n.outer, block/across/down)
			for i := range at {
				at[i] += row*n.rows.strides[i] + col*n.cols.strides[i]
			}
			body(s, at, min(height, n.rows.count-row), min(width, n.cols.count-col))
		}
	})
}

// count is the number of turns of nested loops.
func count(list []loop) int {
	turns := 1
	for _, l := range list {
		turns *= l.count
	}
	return turns
}

// locate finds one turn of nested loops in each tensor.
func locate(list []loop, turn int) (at offsets) {
	for _, l := range slices.Backward(list) {
		place := turn % l.count
		for i := range at {
			at[i] += place * l.strides[i]
		}
		turn /= l.count
	}
	return at
}

// view is the block of tensor i that starts at the offsets.
func view[T ir.Number](n *nest, data []T, at offsets, i int) simd.Matrix[T] {
	return simd.Matrix[T]{Data: data[at[i]:], Row: n.rows.strides[i], Col: n.cols.strides[i]}
}
