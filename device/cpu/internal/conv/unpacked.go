package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// unpacked serves a dst with too few pixels to pay for packing the weights. Its vectors run
// over the pixels, so the weights are the left factor of the product and are read where they lie.
type unpacked[T simd.Float] struct {
	im2col[T]
	pixels int
}

func newUnpacked[T simd.Float](p *problem) (unpacked[T], bool) {
	pixels := p.dst.N * p.dst.H * p.dst.W
	if p.find != ir.ConvOutput || p.groups > 1 || pixels > fewRows {
		return unpacked[T]{}, false
	}
	return unpacked[T]{newIm2col[T](p), pixels}, true
}

func (u unpacked[T]) Cost() float64 {
	const stalls = 1.15 // The products wait for the weights, which come from memory.
	inner := float64(u.k * u.taps)
	return stalls*inner*float64(u.n)*multiplyCost[T](u.pixels) +
		transposeCost*float64(u.pixels)*(inner+float64(u.n)) + callCost*float64(u.Plan().calls)
}

// patches gives a column for each pixel of dst, whose rows are ordered as a filter's weights are.
func (u unpacked[T]) patches(t *team.Team, src []T) simd.Matrix[T] {
	const channels = 64
	patches := takePlanes[T](&t.Scratch, 1, u.k*u.taps, u.pixels).matrix(0, 0)
	t.For(intmath.CeilDiv(u.k, channels), func(s *team.Scratch, task int) {
		k := piece(task, channels, u.k)
		byPixel := takePlanes[T](s, 1, u.pixels, u.taps*k.count)
		u.Gather(s, byPixel, newImage(u.src, src, k), span{0, u.pixels})
		for tap := range u.taps {
			rows := simd.Rows(patches.At(k.lo*u.taps+tap, 0).Data, u.taps*patches.Row)
			simd.Transpose(rows, byPixel.matrix(0, 0).At(0, tap*k.count), u.pixels, k.count)
			simd.Clear(rows.At(0, u.pixels), k.count, simd.Padded[T](u.pixels)-u.pixels)
		}
	})
	return patches
}

func (u unpacked[T]) kernel() Kernel[T] {
	const channels = 48 // of dst, in a task
	inner, width := u.k*u.taps, simd.Padded[T](u.pixels)
	depth := evenPieces(inner, blockElements/width, 1)
	direct := newExact[T](u.problem)
	var positions []positionRun
	u.EachPositions(span{0, u.pixels}, func(run positionRun) { positions = append(positions, run) })
	return func(t *team.Team, dst, src, weight, bias []T, done team.BlockFunc) {
		patches := u.patches(t, src)
		t.For(intmath.CeilDiv(u.n, channels), func(s *team.Scratch, task int) {
			n := piece(task, channels, u.n)
			sums, filters := takePlanes[T](s, 1, n.count, width).matrix(0, 0), simd.Rows(weight, inner).At(n.lo, 0)
			simd.SumPairwise(s, sums, n.count, width, inner, simd.LongestSum, func(sums simd.Matrix[T], lo, hi int) {
				for k := lo; k < hi; k += depth {
					simd.Gemm(sums, filters.At(0, k), patches.At(k, 0), n.count, width, min(depth, hi-k), k > lo, nil)
				}
			})
			to := simd.Rows(dst[n.lo:], u.dst.C)
			simd.Transpose(to, sums, n.count, u.pixels)
			finiteWeights := simd.AllFinite(s, to, 1, n.count) // Every weight is a factor in the first pixel.
			epilogue[T]{bias, u.activation}.from(n.lo).apply(to, u.pixels, n.count)
			if !finiteWeights {
				direct.repairNonFinite(s, operands[T]{u.problem, src, dst, weight, bias}, region{channels: n, positions: positions})
			}
			done.Call(s, team.Block{Offset: n.lo, Stride: u.dst.C, Rows: u.pixels, Cols: n.count})
		})
	}
}
