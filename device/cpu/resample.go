package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// resampler applies two tables to channels-last images. A plane of NCHW is such an image, of one channel.
type resampler[T simd.Float] struct {
	down, across tapTable[T]
	in, out      ir.Images
}

func resample[T simd.Float](p ir.Resample, s signature) kernel {
	r := resampler[T]{newTapTable[T](p.Axes[0]), newTapTable[T](p.Axes[1]), planesOf(p.Layout, s.in[0]), planesOf(p.Layout, s.out)}
	// If the channels are too few to fill a vector, a strip of several lines is resampled across at once.
	height, strip := 1, r.wideStrip
	if r.in.C < 8 {
		height, strip = 32, r.narrowStrip
		if r.in.C*max(r.in.W, r.out.W) > 1024 {
			height = 16
		}
	}
	if r.in.C < 8 && r.out.H > r.in.H && r.in.H*r.out.W*r.in.C <= cachedElements && r.in.N >= 4 {
		return r.acrossFirst(height)
	}
	lines := r.out.N * r.out.H
	work := height * r.in.C * max(r.in.W*r.in.H/r.out.H, r.out.W)
	return func(c *call) {
		c.Range(intmath.CeilDiv(lines, height), work, func(s *team.Scratch, lo, hi int) {
			middle := team.Take[T](s, height*r.in.W*r.in.C)
			for line := lo * height; line < hi*height; line += height {
				count := min(height, lines-line)
				r.resampleDown(s, middle, operand[T](c, 0), r.in.W*r.in.C, line, count)
				strip(s, result[T](c)[line*r.out.W*r.out.C:], middle, count)
			}
		})
	}
}

// acrossFirst serves small images that grow taller. It resamples across before it does down, so that it transposes fewer lines.
func (r resampler[T]) acrossFirst(height int) kernel {
	from, to, group := r.in.W*r.in.C, r.out.W*r.in.C, max(height/r.in.H, 1)
	return func(c *call) {
		c.Range(intmath.CeilDiv(r.in.N, group), group*r.out.H*to, func(s *team.Scratch, lo, hi int) {
			middle := team.Take[T](s, group*r.in.H*to)
			for first := lo * group; first < hi*group; first += group {
				images := min(group, r.in.N-first)
				for line := 0; line < images*r.in.H; line += height {
					r.narrowStrip(s, middle[line*to:], operand[T](c, 0)[(first*r.in.H+line)*from:], min(height, images*r.in.H-line))
				}
				r.resampleDown(s, result[T](c)[first*r.out.H*to:], middle, to, 0, images*r.out.H)
			}
		})
	}
}

// longestTapSum is the most taps that are added in order. A mean of a million equal values is then right to about 1e-6.
const longestTapSum = 64

// tapTable is the taps of one axis.
type tapTable[T simd.Float] struct {
	simd.Taps[T]
	long bool // Some output has more than longestTapSum taps.
}

func newTapTable[T simd.Float](t ir.Taps) tapTable[T] {
	table := tapTable[T]{Taps: tapsOf[T](t)}
	for o := range t.Outputs() {
		table.long = table.long || t.Start[o+1]-t.Start[o] > longestTapSum
	}
	return table
}

// apply computes the outputs from lo up to hi, each a row of n elements.
func (t tapTable[T]) apply(s *team.Scratch, lo, hi int, dst, src simd.Matrix[T], n int) {
	if t.long {
		t.Outputs(lo, hi).GatherPairwise(s, dst, src, n, longestTapSum)
	} else {
		t.Outputs(lo, hi).Gather(dst, src, n)
	}
}

func tapsOf[T simd.Float](t ir.Taps) simd.Taps[T] {
	weights := make([]T, len(t.Weight))
	for i, w := range t.Weight {
		weights[i] = T(w)
	}
	return simd.Taps[T]{Inputs: t.Inputs, Start: t.Start, Index: t.Index, Weight: weights}
}

// planesOf describes a tensor as channels-last images. In NCHW, each plane is an image of one channel.
func planesOf(layout ir.Layout, t ir.Type) ir.Images {
	im := layout.Images(t.Shape)
	if layout == ir.NCHW {
		im.N, im.C = im.N*im.C, 1
	}
	return im
}

// resampleDown computes some lines, counted through all the images, each of that length.
func (r resampler[T]) resampleDown(s *team.Scratch, dst, src []T, length, line, count int) {
	for count > 0 {
		n, y := line/r.out.H, line%r.out.H
		run := min(count, r.out.H-y)
		r.down.apply(s, y, y+run, simd.Rows(dst, length), simd.Rows(src[n*r.in.H*length:], length), length)
		dst = dst[run*length:]
		line += run
		count -= run
	}
}

// wideStrip resamples one line across, with vectors along the channels.
func (r resampler[T]) wideStrip(s *team.Scratch, dst, src []T, _ int) {
	r.across.apply(s, 0, r.out.W, simd.Rows(dst, r.in.C), simd.Rows(src, r.in.C), r.in.C)
}

// narrowStrip resamples lines across by transposing them, so that vectors run over the lines.
func (r resampler[T]) narrowStrip(s *team.Scratch, dst, src []T, lines int) {
	s.Scope(func() {
		from, to, n := r.in.W*r.in.C, r.out.W*r.in.C, lines*r.in.C
		before, after := team.Take[T](s, from*lines), team.Take[T](s, to*lines)
		simd.Transpose(simd.Rows(before, lines), simd.Rows(src, from), lines, from)
		r.across.apply(s, 0, r.out.W, simd.Rows(after, n), simd.Rows(before, n), n)
		simd.Transpose(simd.Rows(dst, to), simd.Rows(after, lines), to, lines)
	})
}
