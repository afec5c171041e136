package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// resampler applies two tables to channels-last images. A plane of NCHW is such an image, of one channel.
type resampler[T simd.Float] struct {
	down, across simd.Taps[T]
	in, out      ir.Images
}

func resample[T simd.Float](p ir.Resample, s signature) kernel {
	r := resampler[T]{tapsOf[T](p.Axes[0]), tapsOf[T](p.Axes[1]), planesOf(p.Layout, s.in[0]), planesOf(p.Layout, s.out)}
	// A strip of lines is as many as fill the vectors while the channels are too few to.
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
		c.Range(team.CeilDiv(lines, height), work, func(s *team.Scratch, lo, hi int) {
			middle := team.Take[T](s, height*r.in.W*r.in.C)
			for line := lo * height; line < hi*height; line += height {
				count := min(height, lines-line)
				r.resampleDown(middle, operand[T](c, 0), r.in.W*r.in.C, line, count)
				strip(s, result[T](c)[line*r.out.W*r.out.C:], middle, count)
			}
		})
	}
}

// acrossFirst turns the lines on their side while they are still few, and takes whole images at a time.
func (r resampler[T]) acrossFirst(height int) kernel {
	from, to, group := r.in.W*r.in.C, r.out.W*r.in.C, max(height/r.in.H, 1)
	return func(c *call) {
		c.Range(team.CeilDiv(r.in.N, group), group*r.out.H*to, func(s *team.Scratch, lo, hi int) {
			middle := team.Take[T](s, group*r.in.H*to)
			for first := lo * group; first < hi*group; first += group {
				images := min(group, r.in.N-first)
				for line := 0; line < images*r.in.H; line += height {
					r.narrowStrip(s, middle[line*to:], operand[T](c, 0)[(first*r.in.H+line)*from:], min(height, images*r.in.H-line))
				}
				r.resampleDown(result[T](c)[first*r.out.H*to:], middle, to, 0, images*r.out.H)
			}
		})
	}
}

func tapsOf[T simd.Float](t ir.Taps) simd.Taps[T] {
	weights := make([]T, len(t.Weight))
	for i, w := range t.Weight {
		weights[i] = T(w)
	}
	return simd.Taps[T]{Inputs: t.Inputs, Start: t.Start, Index: t.Index, Weight: weights}
}

func planesOf(layout ir.Layout, t ir.Type) ir.Images {
	im := layout.Images(t.Shape)
	if layout == ir.NCHW {
		im.N, im.C = im.N*im.C, 1
	}
	return im
}

// resampleDown computes some lines, counted through all the images, each of that length.
func (r resampler[T]) resampleDown(dst, src []T, length, line, count int) {
	for count > 0 {
		n, y := line/r.out.H, line%r.out.H
		run := min(count, r.out.H-y)
		r.down.Outputs(y, y+run).Gather(simd.Rows(dst, length), simd.Rows(src[n*r.in.H*length:], length), length)
		dst, line, count = dst[run*length:], line+run, count-run
	}
}

// wideStrip resamples one line across, with vectors along the channels.
func (r resampler[T]) wideStrip(_ *team.Scratch, dst, src []T, _ int) {
	r.across.Gather(simd.Rows(dst, r.in.C), simd.Rows(src, r.in.C), r.in.C)
}

// narrowStrip resamples lines across by turning them on their side.
func (r resampler[T]) narrowStrip(s *team.Scratch, dst, src []T, lines int) {
	s.Scope(func() {
		from, to, n := r.in.W*r.in.C, r.out.W*r.in.C, lines*r.in.C
		before, after := team.Take[T](s, from*lines), team.Take[T](s, to*lines)
		simd.Transpose(simd.Rows(before, lines), simd.Rows(src, from), lines, from)
		r.across.Gather(simd.Rows(after, n), simd.Rows(before, n), n)
		simd.Transpose(simd.Rows(dst, to), simd.Rows(after, lines), to, lines)
	})
}
