package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// correlator works on lattices. A lattice is every Stride-th pixel of a line, and its phase is its first pixel's column.
// A pixel of a meets 2*Reach+1 neighbouring pixels of a lattice of b, so the costs between two lattices are a band
// around the diagonal of their matrix product, and each gradient is that band times a lattice.
// A displacement that leaves the image has a cost of exactly zero.
type correlator[T simd.Float] struct {
	ir.Correlation
	image, cost ir.Images
	side        int // the number of displacements along one axis
}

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
		return intmath.CeilDiv(bound-start, r.Stride)
	}
	return first(0), first(length)
}

// pixels views a lattice of one line, counted through all the images, from column x on.
func (r correlator[T]) pixels(data []T, im ir.Images, line, x int) simd.Matrix[T] {
	return simd.Rows(data[(line*im.W+x)*im.C:], r.Stride*im.C)
}

func (r correlator[T]) scale() simd.Matrix[T] { return simd.Scalar([]T{1 / T(r.image.C)}) }

// lattices holds each lattice of each line of some images as a matrix of its own.
type lattices[T simd.Float] struct {
	data              []T
	phases, size, row int
	prefetch          bool // Those in use at one time are too many to stay in the cache.
}

func (l lattices[T]) of(line, phase int) simd.Matrix[T] {
	return simd.Rows(l.data[(line*l.phases+phase)*l.size:], l.row)
}

// ahead returns a lattice to prefetch, or nil if it does not exist or prefetching does not pay.
func (l lattices[T]) ahead(line, phase int) []T {
	if at := (line*l.phases + phase) * l.size; l.prefetch && at >= 0 && at < len(l.data) {
		return l.data[at:][:l.size]
	}
	return nil
}

// split has fill copy each lattice, of count pixels, into a matrix of rows × cols.
func (r correlator[T]) split(c *call, images []T, rows, cols int, fill func(dst, src simd.Matrix[T], count int)) lattices[T] {
	l := lattices[T]{nil, min(r.Stride, r.image.W), rows * simd.Pitch(cols), simd.Pitch(cols), r.side*rows*cols > cachedElements}
	l.data = team.Take[T](&c.Scratch, r.image.N*r.image.H*l.phases*l.size)
	r.eachLattice(c, func(_ *team.Scratch, line, phase, count, _, _ int) {
		fill(l.of(line, phase), r.pixels(images, r.image, line, phase), count)
	})
	return l
}

// eachLattice runs f on each lattice of the images, with its number of pixels and
// those, from first up to end, at which a has a cost. A task keeps to one phase, whose lines then share the cache.
func (r correlator[T]) eachLattice(c *call, f func(s *team.Scratch, line, phase, count, first, end int)) {
	lines := r.image.N * r.image.H
	c.Range(lines*min(r.Stride, r.image.W), r.image.W*r.cost.C, func(s *team.Scratch, lo, hi int) {
		for i := lo; i < hi; i++ {
			line, phase := i%lines, i/lines
			count := intmath.CeilDiv(r.image.W-phase, r.Stride)
			first, end := r.lattice(phase-r.Margin, r.cost.W)
			s.Scope(func() { f(s, line, phase, count, max(first, 0), min(end, count)) })
		}
	})
}

// costsAt views the costs of a's lattice from (y, x) on, in the image to which a line belongs. It returns false if row y has no costs.
func (r correlator[T]) costsAt(data []T, line, y, x int) (simd.Matrix[T], bool) {
	y -= r.Margin
	if y < 0 || y >= r.cost.H {
		return simd.Matrix[T]{}, false
	}
	return r.pixels(data, r.cost, line/r.image.H*r.cost.H+y, x-r.Margin), true
}

func (r correlator[T]) costs(c *call) {
	channels, scale, longest := r.image.C, r.scale(), intmath.CeilDiv(r.image.W, r.Stride)
	partners := r.split(c, operand[T](c, 1), channels, longest+simd.Lanes[T](), func(dst, src simd.Matrix[T], count int) {
		simd.Transpose(dst, src, count, channels)
		simd.Clear(dst.At(0, count), channels, simd.Lanes[T]())
	})
	clearBytes(c, c.out)
	row := r.side + 2*simd.Skew + simd.Lanes[T]()
	r.eachLattice(c, func(s *team.Scratch, line, phase, count, first, end int) {
		if first >= end {
			return
		}
		y := line % r.image.H
		out, ok := r.costsAt(result[T](c), line, y, phase+first*r.Stride)
		if !ok {
			return
		}
		products, own := team.Take[T](s, (count+2)*row), simd.Rows(team.Take[T](s, count*simd.Pitch(channels)), simd.Pitch(channels))
		clear(products)
		simd.Map(simd.Mul, own, r.pixels(operand[T](c, 0), r.image, line, phase), scale, count, channels, 0)
		band, square := r.band(count, first, end), r.square(products, row)
		above, below := r.lattice(y, r.image.H)
		for u := max(above, -r.Reach); u < min(below, r.Reach+1); u++ {
			partner, next := partners.of(line+u*r.Stride, phase), partners.ahead(line+(u+1)*r.Stride, phase)
			simd.SumPairwise(s, out.At(0, (u+r.Reach)*r.side), end-first, r.side, channels, simd.LongestSum, func(costs simd.Matrix[T], lo, hi int) {
				simd.FillBand(band, square, own.At(0, lo), partner.At(lo, 0), hi-lo, next)
				// Whole vectors ran past the lattice's end, where a value of a that is not finite leaves NaN.
				for i := max(first, count-r.Reach); i < end; i++ {
					clear(square.At(i, 0).Data[count : i+r.Reach+1])
				}
				simd.Copy(costs, simd.Rows(products, row).At(first, simd.Skew), end-first, r.side)
			})
		}
	})
}

// band returns the pairs of pixels that have a cost, between lattices of count pixels. a's pixels are the rows.
func (r correlator[T]) band(count, first, end int) simd.Band {
	return simd.Band{Size: count, Reach: r.Reach, Rows: simd.Interval{Lo: first, Hi: end}, Cols: simd.Interval{Hi: count}}
}

// gradient finds a's gradient from b, or b's from a.
func (r correlator[T]) gradient(c *call) {
	channels, scale, row := r.image.C, r.scale(), r.side+2*simd.Skew
	others := r.split(c, operand[T](c, 1), intmath.CeilDiv(r.image.W, r.Stride), channels, func(dst, src simd.Matrix[T], count int) {
		simd.Map(simd.Mul, dst, src, scale, count, channels, 0)
	})
	r.eachLattice(c, func(s *team.Scratch, line, phase, count, first, end int) {
		sums, y := simd.Rows(team.Take[T](s, count*others.row), others.row), line%r.image.H
		bands := team.Take[T](s, r.side*count*row)
		clear(bands)
		layers, top := 0, 0 // the number of the other image's lines that meet this one, and the first of them
		// Those lines follow each other, from the top down.
		for offset := -r.Reach; offset <= r.Reach && first < end; offset++ {
			otherY, aY, u := y+offset*r.Stride, y, offset
			if r.Find == ir.CorrelationB {
				aY, u = otherY, -offset
			}
			if costs, ok := r.costsAt(operand[T](c, 0), line, aY, phase+first*r.Stride); ok && otherY >= 0 && otherY < r.image.H {
				simd.Copy(simd.Rows(bands, row).At(layers*count+first, simd.Skew), costs.At(0, (u+r.Reach)*r.side), end-first, r.side)
				layers++
				top = otherY - (layers-1)*r.Stride
			}
		}
		band, weights := r.band(count, first, end), simd.Stack[T]{Matrix: r.square(bands, row), Step: count * row}
		if r.Find == ir.CorrelationB {
			band, weights.Matrix = band.Transposed(), weights.Transposed()
		}
		clear(sums.Data)
		if layers > 0 {
			lines := simd.Stack[T]{Matrix: others.of(line-y+top, phase), Step: r.Stride * others.phases * others.size}
			simd.SumBandsTimes(band, simd.GemmRows, sums, weights, lines, layers, simd.Padded[T](channels))
			if !simd.AllFinite(s, sums, count, channels) {
				// The zeros beside the band may have met a value that is not finite. Single rows do not touch them.
				clear(sums.Data)
				simd.SumBandsTimes(band, 1, sums, weights, lines, layers, simd.Padded[T](channels))
			}
		}
		simd.Copy(r.pixels(result[T](c), r.image, line, phase), sums, count, channels)
	})
}

// square views a stored band as the matrix whose element (i, j) joins pixel i of a with pixel j of b. The storage has
// a row of that length for each pixel of a, which holds its displacements across, with [simd.Skew] spare elements first.
func (r correlator[T]) square(band []T, row int) simd.Matrix[T] {
	return simd.Rows(band[simd.Skew+r.Reach:], row-1)
}
