package conv

import (
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// exact computes chosen outputs from the products in their receptive fields and no others: it does not even multiply
// the padding. It is a sparse convolution. For each tap it gathers the pixels that count, multiplies them by that tap's
// weights, and adds the products to their outputs.
type exact[T simd.Float] struct {
	im2col[T]
	depth int          // the most taps that reach one output
	rows  simd.Taps[T] // adds each row of a batch to one row, once its Index is filled in
}

const (
	exactChunk = 128                // channels of src that are multiplied at a time
	exactBatch = 16 * simd.GemmRows // pixels
)

func newExact[T simd.Float](p *problem) *exact[T] {
	e := &exact[T]{im2col: newIm2col[T](p)}
	e.depth = e.Plan().depth
	e.rows.Weight = slices.Repeat([]T{1}, exactBatch)
	for i := range int32(exactBatch + 1) {
		e.rows.Start = append(e.rows.Start, i)
	}
	return e
}

// region is some channels of dst, within one group, at some positions.
type region struct {
	group     int
	channels  span
	positions []positionRun
}

// convolve writes a region of dst. If it is given the magnitudes of the group's pixels, it skips the pixels that are zero.
func (e *exact[T]) convolve(s *team.Scratch, in operands[T], at region, magnitudes []T) {
	total := 0
	for _, run := range at.positions {
		total += run.count
	}
	sums := takePlanes[T](s, len(e.pairs), total, at.channels.count)
	clear(sums.data)
	for chunk := range intmath.CeilDiv(e.k, exactChunk) {
		s.Scope(func() {
			e.addSection(s, sums, total, in, section{at.group, piece(chunk, exactChunk, e.k), at.channels}, at.positions, magnitudes)
		})
	}
	whole := section{group: at.group, n: at.channels}
	dst, finish, row := in.dstImage(whole), in.epilogue(whole), 0
	for _, run := range at.positions {
		e.store(dst, sums, row, run, finish)
		row += run.count
	}
}

// addSection adds what one section of the weights gives to the sums, which have a plane for each pair of phases and a row for each position.
func (e *exact[T]) addSection(s *team.Scratch, sums planes[T], total int, in operands[T], at section, positions []positionRun, magnitudes []T) {
	weights, packed := takePlanes[T](s, len(e.pairs), e.depth*at.k.count, at.n.count), false
	pixels, products := takePlanes[T](s, 1, exactBatch, at.k.count).matrix(0, 0), takePlanes[T](s, 1, exactBatch, at.n.count).matrix(0, 0)
	targets, src, count := e.rows, in.srcImage(at), 0
	targets.Inputs, targets.Index = total, team.Take[int32](s, exactBatch)
	for i, pair := range e.pairs {
		for tap := range len(pair[0].terms) * len(pair[1].terms) {
			flush := func() {
				if !packed { // An empty region needs no weights.
					s.Scope(func() { packSection(s, e.im2col, weights, in, at) })
					packed = true
				}
				simd.Gemm(products, pixels, weights.matrix(i, tap*at.k.count), count, simd.Padded[T](at.n.count), at.k.count, false, nil)
				targets.Outputs(0, count).Scatter(sums.matrix(i, 0), products, simd.Padded[T](at.n.count))
				count = 0
			}
			down, across := pair[0].terms[tap/len(pair[1].terms)], pair[1].terms[tap%len(pair[1].terms)]
			row := 0
			for _, run := range positions {
				first, step, lo, hi := e.pixelsRead(run, down, across)
				for j := lo; j < hi; j++ {
					pixel := first + j*step
					if magnitudes != nil && magnitudes[pixel] == 0 {
						continue
					}
					copy(pixels.Data[count*pixels.Row:][:at.k.count], src.data[pixel*src.C:])
					targets.Index[count] = int32(row + j)
					count++
					if count == exactBatch {
						flush()
					}
				}
				row += run.count
			}
			if count > 0 {
				flush()
			}
		}
	}
}

// pixelsRead says that position j of a run reads pixel first + j*step of src through a tap, if j is from lo up to hi.
// The other positions read padding.
func (p *problem) pixelsRead(run positionRun, down, across term) (first, step, lo, hi int) {
	y, x := run.y*p.axes[0].srcStep+down.offset, run.x*p.axes[1].srcStep+across.offset
	if y < 0 || y >= p.src.H {
		return 0, 0, 0, 0
	}
	step = run.spacing * p.axes[1].srcStep
	lo, hi = inside(x, step, run.count, p.src.W)
	return (run.n*p.src.H+y)*p.src.W + x, step, lo, hi
}

// repairNonFinite computes again those channels of a region whose weights are not all finite. Multiplying such a weight
// by padding, or transforming it, gives NaN where there should be a number or an infinity.
func (e *exact[T]) repairNonFinite(s *team.Scratch, in operands[T], at region) {
	finite := func(channels span) bool {
		if e.find == ir.ConvInput {
			return simd.AllFinite(s, in.filters(at.group, 0, channels.lo), e.k, channels.count*e.taps)
		}
		return simd.AllFinite(s, in.filters(at.group, 0, channels.lo), channels.count, e.k*e.taps)
	}
	if finite(at.channels) {
		return
	}
	for _, channels := range runsWhere(at.channels, func(channel int) bool { return !finite(span{channel, 1}) }) {
		s.Scope(func() { e.convolve(s, in, region{at.group, channels, at.positions}, nil) })
	}
}
