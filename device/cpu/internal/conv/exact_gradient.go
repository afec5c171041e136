package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
)

// exactGradient is to the weight's gradient what [exact] is to dst. Each tap is the sum of its own products and no others.
type exactGradient[T simd.Float] struct {
	operands[T]
	srcMagnitudes, dstMagnitudes []T // as [pixelMagnitudes] gives them
	skipZeros                    bool
}

// computeExactGradient finds the weight's gradient, in a task for each section and tap.
func computeExactGradient[T simd.Float](t *team.Team, in operands[T]) {
	g := exactGradient[T]{
		operands:      in,
		srcMagnitudes: pixelMagnitudes(t, newImage(in.src, in.srcData, span{0, in.groups * in.k}), in.groups),
		dstMagnitudes: pixelMagnitudes(t, newImage(in.dst, in.dstData, span{0, in.groups * in.n}), in.groups),
	}
	// Zero times an infinity is NaN, so only among finite values can the zeros be skipped.
	g.skipZeros = allFinite(&t.Scratch, g.srcMagnitudes) && allFinite(&t.Scratch, g.dstMagnitudes)
	chunks, panels := intmath.CeilDiv(in.k, exactChunk), intmath.CeilDiv(in.n, panelChannels)
	t.For(in.groups*panels*chunks*in.taps, func(s *team.Scratch, task int) {
		i, tap := task/in.taps, task%in.taps
		at := section{i / chunks / panels, piece(i%chunks, exactChunk, in.k), piece(i/chunks%panels, panelChannels, in.n)}
		sums := takePlanes[T](s, 1, at.k.count, at.n.count)
		sums.sumPairwise(s, in.dst.N*in.dst.H*in.dst.W, simd.LongestSum, func(sums planes[T], lo, hi int) {
			clear(sums.data)
			g.addPixels(s, sums.matrix(0, 0), at, tap, span{lo, hi - lo})
		})
		filters := in.filters(at.group, at.k.lo, at.n.lo)
		for n := range at.n.count {
			for k := range at.k.count {
				filters.Data[n*filters.Row+k*in.taps+tap] = sums.data[k*sums.row+n]
			}
		}
	})
}

// addPixels adds the products of some pixels of dst to one tap of a section.
func (g exactGradient[T]) addPixels(s *team.Scratch, sums simd.Matrix[T], at section, tap int, pixels span) {
	src, dst := g.srcImage(at), g.dstImage(at)
	srcMagnitudes, dstMagnitudes := equalPart(g.srcMagnitudes, at.group, g.groups), equalPart(g.dstMagnitudes, at.group, g.groups)
	left, right := takePlanes[T](s, 1, exactBatch, at.k.count).matrix(0, 0), takePlanes[T](s, 1, exactBatch, at.n.count).matrix(0, 0)
	count := 0
	flush := func() {
		simd.Gemm(sums, left.Transposed(), right, at.k.count, simd.Padded[T](at.n.count), count, true, nil)
		count = 0
	}
	down, across := g.tapTerms(tap)
	eachRun(pixels, dst.H, dst.W, func(col int) int { return dst.W - col }, func(row, n, y, x, length int) {
		first, step, lo, hi := g.pixelsRead(positionRun{n, y, x, 1, length}, down, across)
		for j := lo; j < hi; j++ {
			from, to := first+j*step, pixels.lo+row+j
			if g.skipZeros && (srcMagnitudes[from] == 0 || dstMagnitudes[to] == 0) {
				continue
			}
			copy(left.Data[count*left.Row:][:at.k.count], src.data[from*src.C:])
			copy(right.Data[count*right.Row:][:at.n.count], dst.data[to*dst.C:])
			count++
			if count == exactBatch {
				flush()
			}
		}
	})
	if count > 0 {
		flush()
	}
}

// tapTerms returns the terms of a tap in the weight's gradient, whose axes have one phase each.
func (p *problem) tapTerms(tap int) (down, across term) {
	return p.axes[0].phases[0].terms[tap/p.tapsAcross], p.axes[1].phases[0].terms[tap%p.tapsAcross]
}

func allFinite[T simd.Float](s *team.Scratch, values []T) bool {
	return simd.AllFinite(s, simd.Rows(values, 0), 1, len(values))
}
