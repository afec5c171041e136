package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// correlator works on lattices: every Stride-th pixel of a line. A pixel of a
// meets Side neighbouring pixels of a lattice of b, so the costs between two
// lattices are a band of their matrix product, and each gradient is that band
// times a lattice. The band is covered by blocks of a few rows.
type correlator[T simd.Float] struct {
	ir.Correlation
	image, cost ir.Images
	side        int
}

// skew is how much further a block's last row reaches than its first.
const skew = simd.GemmRows - 1

func correlation[T simd.Float](p ir.Correlation, s signature) kernel {
	image, cost := s.out, s.in[0]
	if p.Find == ir.CorrelationCost {
		image, cost = cost, image
	}
	r := correlator[T]{p, ir.NHWC.Images(image.Shape), ir.NHWC.Images(cost.Shape), 2*p.Reach + 1}
	switch {
	case p.Signed:
		return r.signed
	case p.Find == ir.CorrelationCost:
		return r.costs
	}
	return r.gradient
}

// lattice finds the j for which start + j*Stride lies within a length.
func (r correlator[T]) lattice(start, length int) (lo, hi int) {
	first := func(bound int) int { // the least j that reaches the bound
		if bound < start {
			return -((start - bound) / r.Stride)
		}
		return team.CeilDiv(bound-start, r.Stride)
	}
	return first(0), first(length)
}

// pixels views a lattice of one line, counted through all the images, from column x on.
func (r correlator[T]) pixels(data []T, im ir.Images, line, x int) simd.Matrix[T] {
	return simd.Rows(data[(line*im.W+x)*im.C:], r.Stride*im.C)
}

func (r correlator[T]) scale() simd.Matrix[T] { return simd.Scalar([]T{1 / T(r.image.C)}) }

func (r correlator[T]) costs(c *call) {
	channels, phases, scale := r.image.C, min(r.Stride, r.cost.W), r.scale()
	band := simd.Padded[T](r.side + skew)
	width := (team.CeilDiv(team.CeilDiv(r.cost.W, r.Stride)+band, 16) | 1) * 16
	// Each lattice of b, transposed, with zeros where it is outside the image.
	turned := team.Take[T](&c.Scratch, r.image.N*r.image.H*phases*channels*width)
	partners := func(line, phase int) simd.Matrix[T] {
		return simd.Rows(turned[(line*phases+phase)*channels*width:], width)
	}
	c.Range(r.image.N*r.image.H, r.image.W*channels, func(_ *team.Scratch, lo, hi int) {
		for i := lo * phases; i < hi*phases; i++ {
			line, phase := i/phases, i%phases
			start := phase + r.Margin - r.Reach*r.Stride
			clear(partners(line, phase).Data[:channels*width])
			first, end := r.lattice(start, r.image.W)
			if first, end = max(first, 0), min(end, width); first < end {
				simd.Transpose(partners(line, phase).At(0, first), r.pixels(operand[T](c, 1), r.image, line, start+first*r.Stride), end-first, channels)
			}
		}
	})
	c.Range(r.cost.N*r.cost.H, r.cost.W*r.cost.C, func(s *team.Scratch, lo, hi int) {
		row := band + skew + 1
		products, own := team.Take[T](s, width*row), simd.Rows(team.Take[T](s, width*(channels+4)), channels+4)
		for i := lo * phases; i < hi*phases; i++ {
			line, phase := i/phases, i%phases
			if phase == 0 {
				clear(result[T](c)[line*r.cost.W*r.cost.C:][:r.cost.W*r.cost.C])
			}
			top, y := line/r.cost.H*r.image.H, line%r.cost.H+r.Margin
			first, end := r.lattice(phase+r.Margin, r.image.W)
			first, end = max(first, 0), min(end, team.CeilDiv(r.cost.W-phase, r.Stride))
			if y < 0 || y >= r.image.H || first >= end {
				continue
			}
			simd.Map(simd.Mul, own, r.pixels(operand[T](c, 0), r.image, top+y, phase+r.Margin+first*r.Stride), scale, end-first, channels, 0)
			out := r.pixels(result[T](c), r.cost, line, phase+first*r.Stride)
			above, below := r.lattice(y, r.image.H)
			for u := max(above, -r.Reach); u < min(below, r.Reach+1); u++ {
				b := partners(top+y+u*r.Stride, phase).At(0, first)
				// Rows one element short line the band up at column skew.
				for j := 0; j < end-first; j += simd.GemmRows {
					simd.Gemm(simd.Rows(products[j*row+skew:], row-1), own.At(j, 0), b.At(0, j), min(simd.GemmRows, end-first-j), band, channels, false, nil)
				}
				simd.Copy(out.At(0, (u+r.Reach)*r.side), simd.Rows(products[skew:], row), end-first, r.side)
			}
		}
	})
}

// gradient finds a's gradient from b, or b's from a.
func (r correlator[T]) gradient(c *call) {
	channels, phases, scale := r.image.C, min(r.Stride, r.image.W), r.scale()
	other, padded := operand[T](c, 1), r.image
	if padded.C = simd.Padded[T](channels); padded.C != channels {
		other = team.Take[T](&c.Scratch, padded.N*padded.H*padded.W*padded.C)
		c.Range(padded.N*padded.H*padded.W, channels, func(_ *team.Scratch, lo, hi int) {
			simd.Copy(simd.Rows(other[lo*padded.C:], padded.C), simd.Rows(operand[T](c, 1)[lo*channels:], channels), hi-lo, channels)
		})
	}
	longest, row := team.CeilDiv(r.image.W, r.Stride), r.side+2*skew
	c.Range(r.image.N*r.image.H, r.image.W*r.cost.C, func(s *team.Scratch, lo, hi int) {
		// band has a row for each pixel of a: its gradients for one u, between zeros.
		band, sums := team.Take[T](s, longest*row), simd.Rows(team.Take[T](s, longest*(padded.C+16)), padded.C+16)
		for i := lo * phases; i < hi*phases; i++ {
			line, phase := i/phases, i%phases
			y, count := line%r.image.H, team.CeilDiv(r.image.W-phase, r.Stride)
			first, end := r.lattice(phase-r.Margin, r.cost.W)
			first, end = max(first, 0), min(end, count)
			clear(band)
			clear(sums.Data)
			for u := -r.Reach; u <= r.Reach && first < end; u++ {
				otherY, aY := y+u*r.Stride, y
				if r.Find == ir.CorrelationB {
					otherY, aY = y-u*r.Stride, y-u*r.Stride
				}
				if costY := aY - r.Margin; otherY >= 0 && otherY < r.image.H && costY >= 0 && costY < r.cost.H {
					costs := r.pixels(operand[T](c, 0), r.cost, line/r.image.H*r.cost.H+costY, phase-r.Margin+first*r.Stride)
					simd.Copy(simd.Rows(band, row).At(first, skew), costs.At(0, (u+r.Reach)*r.side), end-first, r.side)
					r.addBand(sums, band, r.pixels(other, padded, line-y+otherY, phase), count, padded.C)
				}
			}
			simd.Map(simd.Mul, r.pixels(result[T](c), r.image, line, phase), sums, scale, count, channels, 0)
		}
	})
}

// addBand adds the band, or for b's gradient its transpose, times a lattice.
func (r correlator[T]) addBand(sums simd.Matrix[T], band []T, lattice simd.Matrix[T], count, channels int) {
	// Element (i, j) joins pixel i of a with pixel j of b.
	matrix := simd.Rows(band[skew+r.Reach:], r.side+2*skew-1)
	if r.Find == ir.CorrelationB {
		matrix = matrix.Transposed()
	}
	for i := 0; i < count; i += simd.GemmRows {
		rows := min(simd.GemmRows, count-i)
		lo, hi := max(i-r.Reach, 0), min(i+rows+r.Reach, count)
		simd.Gemm(sums.At(i, 0), matrix.At(i, lo), lattice.At(lo, 0), rows, channels, hi-lo, true, nil)
	}
}
