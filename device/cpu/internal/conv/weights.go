package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// Weights stay in PyTorch's layout, and are packed anew each time that they are
// used: that costs little beside reading them, and no copy can go stale.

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
func (d *driver[T]) eachBlock(s *team.Scratch, at section, f func(block tapBlock[T], k, n int)) {
	depth, width := 64, 16
	if d.find == ir.ConvInput {
		depth, width = 8, at.n.count
	}
	row := simd.Padded[T](min(width, at.n.count))
	data := team.Take[T](s, depth*d.taps*row)
	for j := range team.CeilDiv(at.n.count, width) {
		for i := range team.CeilDiv(at.k.count, depth) {
			k, n := piece(i, depth, at.k.count), piece(j, width, at.n.count)
			s.Scope(func() { f(tapBlock[T]{data, d.taps, row, k, n.count, at.k.count}, at.k.lo+k.lo, at.n.lo+n.lo) })
		}
	}
}

// filters views a forward convolution's weights from channels (k, n) on, with a row for each n.
func (d *driver[T]) filters(weight []T, group, k, n int) simd.Matrix[T] {
	return simd.Rows(weight, d.k*d.taps).At(group*d.n+n, k*d.taps)
}

// packSection fills planes from a section of weight.
func (d *driver[T]) packSection(s *team.Scratch, packed planes[T], weight []T, at section) {
	d.eachBlock(s, at, func(block tapBlock[T], k, n int) {
		rows := simd.Rows(block.data, block.row)
		switch offset := ((at.group*d.k+k)*d.n + n) * d.taps; {
		case d.find != ir.ConvInput:
			simd.Transpose(rows, d.filters(weight, at.group, k, n), block.n, block.k.count*d.taps)
		case d.taps == 1:
			simd.Copy(rows, simd.Rows(weight[offset:], d.n), block.k.count, block.n)
		default:
			for i := range block.k.count {
				simd.Transpose(rows.At(i*d.taps, 0), simd.Rows(weight[offset+i*d.n*d.taps:], d.taps), block.n, d.taps)
			}
		}
		d.Pack(s, packed.from(0, n-at.n.lo), block)
	})
}

// unpackSection is the transpose of packSection.
func (d *driver[T]) unpackSection(s *team.Scratch, weight []T, packed planes[T], at section) {
	d.eachBlock(s, at, func(block tapBlock[T], k, n int) {
		d.Unpack(s, block, packed.from(0, n-at.n.lo))
		simd.Transpose(d.filters(weight, at.group, k, n), simd.Rows(block.data, block.row), block.k.count*d.taps, block.n)
	})
}
