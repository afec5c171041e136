package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// Weights stay in PyTorch's layout, and are packed anew each time that they are
// used: that costs little beside reading them, and no packed copy can go stale when a solver changes them.

// section is a rectangle of one group's weights: channels k of src by channels n of dst.
type section struct {
	group int
	k, n  span
}

// tapBlock holds part of a section as [k][tap][n], so that vectors run along n.
type tapBlock[T simd.Float] struct {
	data      []T
	taps, row int
	k         span // within the section
	n         int
	chunk     int // the section's length in k
}

func (b tapBlock[T]) tap(i int) simd.Matrix[T] { return simd.Rows(b.data[i*b.row:], b.taps*b.row) }

// lines views evenly spaced taps as the points of a line for each k.
func (b tapBlock[T]) lines(tap, step int) simd.Lines[T] {
	return simd.Lines[T]{Data: b.data, Offset: tap * b.row, Point: step * b.row, Line: b.taps * b.row}
}

// eachBlock cuts a section into blocks that are long where the weights are contiguous.
// It gives f each block's memory, and its first channels of src and of dst.
func eachBlock[T simd.Float](s *team.Scratch, p *problem, at section, f func(block tapBlock[T], k, n int)) {
	depth, width := 64, 16
	if p.find == ir.ConvInput {
		depth, width = 8, at.n.count
	}
	row := simd.Padded[T](min(width, at.n.count))
	data := team.Take[T](s, depth*p.taps*row)
	for j := range intmath.CeilDiv(at.n.count, width) {
		for i := range intmath.CeilDiv(at.k.count, depth) {
			k, n := piece(i, depth, at.k.count), piece(j, width, at.n.count)
			s.Scope(func() { f(tapBlock[T]{data, p.taps, row, k, n.count, at.k.count}, at.k.lo+k.lo, at.n.lo+n.lo) })
		}
	}
}

// filters views a group's weights from channels (k, n) on. It has a row for each n, or in the input's gradient for each k.
func (in operands[T]) filters(group, k, n int) simd.Matrix[T] {
	if in.find == ir.ConvInput {
		return simd.Rows(in.weight, in.n*in.taps).At(group*in.k+k, n*in.taps)
	}
	return simd.Rows(in.weight, in.k*in.taps).At(group*in.n+n, k*in.taps)
}

// packSection fills a lowering's planes of weights from a section.
func packSection[T simd.Float](s *team.Scratch, l lowering[T], packed planes[T], in operands[T], at section) {
	eachBlock(s, in.problem, at, func(block tapBlock[T], k, n int) {
		rows, filters := simd.Rows(block.data, block.row), in.filters(at.group, k, n)
		switch {
		case in.find != ir.ConvInput:
			simd.Transpose(rows, filters, block.n, block.k.count*in.taps)
		case in.taps == 1:
			simd.Copy(rows, filters, block.k.count, block.n)
		default:
			for i := range block.k.count {
				simd.Transpose(rows.At(i*in.taps, 0), simd.Rows(filters.At(i, 0).Data, in.taps), block.n, in.taps)
			}
		}
		l.Pack(s, packed.from(0, 0, n-at.n.lo), block)
	})
}

// unpackSection is the transpose of packSection.
func unpackSection[T simd.Float](s *team.Scratch, l lowering[T], packed planes[T], in operands[T], at section) {
	eachBlock(s, in.problem, at, func(block tapBlock[T], k, n int) {
		l.Unpack(s, block, packed.from(0, 0, n-at.n.lo))
		simd.Transpose(in.filters(at.group, k, n), simd.Rows(block.data, block.row), block.k.count*in.taps, block.n)
	})
}
