package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// depthwise serves groups of one channel, which have no matrix products: vectors run across the groups.
type depthwise[T simd.Float] struct{ *problem }

func (d depthwise[T]) kernel() Kernel[T] {
	if d.find == ir.ConvWeight {
		return d.weightGradient
	}
	return d.convolve
}

// eachTap gives, for one line of dst, each tap with the pixels of dst and of src that it joins.
func (d depthwise[T]) eachTap(dst, src []T, line int, f func(tap int, to, from simd.Matrix[T], pixels int)) {
	all := span{0, d.groups}
	to, from := newImage(d.dst, dst, all), newImage(d.src, src, all)
	n, y, down, across := line/d.dst.H, line%d.dst.H, d.axes[0], d.axes[1]
	for _, vertical := range down.phases[y%down.dstStep].terms {
		row := y/down.dstStep*down.srcStep + vertical.offset
		if row < 0 || row >= d.src.H {
			continue
		}
		for _, p := range across.phases {
			for _, term := range p.terms {
				if lo, hi := inside(term.offset, across.srcStep, p.positions, d.src.W); lo < hi {
					f(vertical.tap*d.tapsAcross+term.tap, to.pixels(n, y, p.first+lo*across.dstStep, across.dstStep),
						from.pixels(n, row, term.offset+lo*across.srcStep, across.srcStep), hi-lo)
				}
			}
		}
	}
}

func (d depthwise[T]) convolve(t *team.Team, dst, src, weight, bias []T) {
	channels, length := d.groups, d.dst.W*d.groups
	byTap := team.Take[T](&t.Scratch, len(weight))
	simd.Transpose(simd.Rows(byTap, channels), simd.Rows(weight, d.taps), channels, d.taps)
	finish := epilogue[T]{bias, d.activation}
	t.Range(d.dst.N*d.dst.H, length*d.taps, func(_ *team.Scratch, lo, hi int) {
		for line := lo; line < hi; line++ {
			clear(dst[line*length:][:length])
			d.eachTap(dst, src, line, func(tap int, to, from simd.Matrix[T], pixels int) {
				simd.Map(simd.MulAdd, to, from, simd.Rows(byTap[tap*channels:], 0), pixels, channels, 0)
			})
			if pixels := simd.Rows(dst[line*length:], channels); !finish.isEmpty() {
				finish.store(pixels, pixels, d.dst.W, channels)
			}
		}
	})
}

func (d depthwise[T]) weightGradient(t *team.Team, gradient, src, dst, _ []T) {
	channels, lines := d.groups, d.dst.N*d.dst.H
	shares := min(team.CeilDiv(lines, 8), 128)
	sumShares(t, gradient, shares, func(partials []T) {
		t.For(shares, func(s *team.Scratch, share int) {
			byTap := team.Take[T](s, len(gradient))
			clear(byTap)
			for line := share * lines / shares; line < (share+1)*lines/shares; line++ {
				d.eachTap(dst, src, line, func(tap int, to, from simd.Matrix[T], pixels int) {
					simd.Map(simd.MulAdd, simd.Rows(byTap[tap*channels:], 0), to, from, pixels, channels, 0)
				})
			}
			simd.Transpose(simd.Rows(partials[share*len(gradient):], d.taps), simd.Rows(byTap, channels), d.taps, channels)
		})
	})
}
