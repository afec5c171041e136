package conv

import (
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// depthwise serves groups of one channel, which have no matrix products: vectors run across the groups.
type depthwise[T simd.Float] struct{ *problem }

func (d depthwise[T]) kernel() Kernel[T] {
	runs := d.runs()
	if d.find == ir.ConvWeight {
		return func(t *team.Team, gradient, src, dst, _ []T, done team.BlockFunc) {
			d.weightGradient(runs, t, gradient, src, dst)
			reportAll(t, done, len(gradient))
		}
	}
	return func(t *team.Team, dst, src, weight, bias []T, done team.BlockFunc) {
		d.convolve(runs, t, dst, src, weight, bias, done)
	}
}

// eachLine gives each line of src that a line of dst reads, with the taps' row.
func (d depthwise[T]) eachLine(y int, f func(line, tapRow int)) {
	down := d.axes[0]
	for _, term := range down.phases[y%down.dstStep].terms {
		if line := y/down.dstStep*down.srcStep + term.offset; line >= 0 && line < d.src.H {
			f(line, term.tap)
		}
	}
}

// run is neighbouring positions of a phase for which the same terms fall inside src. It is short enough to sum in order.
type run struct {
	x, src int // the column of the first position in dst, and the column that its first term reads
	count  int
	terms  []term
}

func (d depthwise[T]) runs() (runs []run) {
	across := d.axes[1]
	for _, p := range across.phases {
		var previous []term
		for position := range p.positions {
			terms := slices.DeleteFunc(slices.Clone(p.terms), func(t term) bool {
				return position*across.srcStep+t.offset < 0 || position*across.srcStep+t.offset >= d.src.W
			})
			if len(terms) > 0 && slices.Equal(terms, previous) && runs[len(runs)-1].count < simd.LongestSum {
				runs[len(runs)-1].count++
			} else if len(terms) > 0 {
				runs = append(runs, run{p.first + position*across.dstStep, position*across.srcStep + terms[0].offset, 1, terms})
			}
			previous = terms
		}
	}
	return runs
}

func (d depthwise[T]) convolve(runs []run, t *team.Team, dst, src, weight, bias []T, done team.BlockFunc) {
	channels, across := d.groups, d.axes[1]
	byTap := simd.Rows(team.Take[T](&t.Scratch, len(weight)), 0)
	simd.Transpose(simd.Rows(byTap.Data, channels), simd.Rows(weight, d.taps), channels, d.taps)
	to, from := newImage(d.dst, dst, span{0, channels}), newImage(d.src, src, span{0, channels})
	finish := epilogue[T]{bias, d.activation}
	t.Range(d.dst.N*d.dst.H, d.dst.W*channels*d.taps, func(s *team.Scratch, lo, hi int) {
		buffer := simd.TermsIn(team.Take[int](s, 2*d.taps))
		for i := lo; i < hi; i++ {
			n, y := i/d.dst.H, i%d.dst.H
			pixels := to.pixels(n, y, 0, 1)
			simd.Clear(pixels, d.dst.W, channels)
			for _, r := range runs {
				terms := buffer[:0]
				d.eachLine(y, func(line, tapRow int) {
					for _, term := range r.terms {
						terms = append(terms, simd.Term{A: from.offset(0, line, term.offset-r.terms[0].offset), B: (tapRow*d.tapsAcross + term.tap) * channels})
					}
				})
				simd.SumPairwise(s, to.pixels(n, y, r.x, across.dstStep), r.count, channels, len(terms), simd.LongestSum, func(sums simd.Matrix[T], lo, hi int) {
					if lo > 0 { // The first part goes straight to dst, which is clear.
						simd.Clear(sums, r.count, channels)
					}
					simd.AddProducts(sums, from.pixels(n, 0, r.src, across.srcStep), byTap, terms[lo:hi], r.count, channels)
				})
			}
			finish.apply(pixels, d.dst.W, channels)
		}
		d.reportLines(s, done, lo, hi)
	})
}

// weightGradient makes one call for each run and line of taps. The run's pixels are the terms of the sum, and its taps are the rows.
func (d depthwise[T]) weightGradient(runs []run, t *team.Team, gradient, src, dst []T) {
	channels, lines, across := d.groups, d.dst.N*d.dst.H, d.axes[1]
	to, from := newImage(d.dst, dst, span{0, channels}), newImage(d.src, src, span{0, channels})
	pixels := simd.TermsIn(team.Take[int](&t.Scratch, 2*d.dst.W))
	for x := range pixels {
		pixels[x] = simd.Term{A: x * across.srcStep * d.src.C, B: x * d.dst.C}
	}
	shares := min(intmath.CeilDiv(lines, 8), 128)
	sumShares(t, gradient, shares, func(partials []T) {
		t.For(shares, func(s *team.Scratch, share int) {
			byTap := simd.Rows(team.Take[T](s, len(gradient)), channels)
			top, bottom := share*lines/shares, (share+1)*lines/shares
			// An item of the pairwise sum is one run of one line.
			simd.SumPairwise(s, byTap, d.taps, channels, (bottom-top)*len(runs), max(simd.LongestSum*len(runs)/d.dst.W, 1), func(sums simd.Matrix[T], lo, hi int) {
				simd.Clear(sums, d.taps, channels)
				for item := lo; item < hi; item++ {
					i, r := top+item/len(runs), runs[item%len(runs)]
					n, y := i/d.dst.H, i%d.dst.H
					dilation := r.terms[min(1, len(r.terms)-1)].offset - r.terms[0].offset
					d.eachLine(y, func(line, tapRow int) {
						simd.AddProducts(sums.At(tapRow*d.tapsAcross+r.terms[0].tap, 0), from.pixels(n, line, r.src, dilation),
							to.pixels(n, y, r.x, 0), pixels[:r.count], len(r.terms), channels)
					})
				}
			})
			simd.Transpose(simd.Rows(partials[share*len(gradient):], d.taps), byTap, d.taps, channels)
		})
	})
}
