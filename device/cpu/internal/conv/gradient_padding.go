package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
)

// repairGradient follows im2col's weight gradient. That multiplies the padding by dst, so a value in dst that is not finite
// spoils every tap of its channel, even those that it never meets. Such channels are computed again, without the padding.
func repairGradient[T simd.Float](t *team.Team, in operands[T]) {
	const depth, width = 16 * simd.GemmRows, 16 // a task's channels of src and of dst
	chunks, panels := team.CeilDiv(in.k, depth), team.CeilDiv(in.n, width)
	t.Range(in.groups*panels*chunks, width, func(s *team.Scratch, lo, hi int) {
		for i := lo; i < hi; i++ {
			at := section{i / chunks / panels, piece(i%chunks, depth, in.k), piece(i/chunks%panels, width, in.n)}
			if !simd.AllFinite(s, in.filters(at.group, at.k.lo, at.n.lo), at.n.count, 1) {
				s.Scope(func() { gradientWithoutPadding(s, in, at) })
			}
		}
	})
}

// gradientWithoutPadding finds a section of the weight's gradient, with one product for each line of dst and each tap.
func gradientWithoutPadding[T simd.Float](s *team.Scratch, in operands[T], at section) {
	src, dst, n, rows := in.srcImage(at), in.dstImage(at), simd.Padded[T](at.n.count), at.k.count*in.taps
	total, line := simd.Rows(team.Take[T](s, rows*n), n), simd.Rows(team.Take[T](s, dst.W*n), n)
	simd.SumPairwise(s, total, rows, n, dst.N*dst.H, max(simd.LongestSum/dst.W, 1), func(sums simd.Matrix[T], lo, hi int) {
		simd.Clear(sums, rows, n)
		for i := lo; i < hi; i++ {
			run := positionRun{n: i / dst.H, y: i % dst.H, spacing: 1, count: dst.W}
			simd.Copy(line, dst.pixels(run.n, run.y, 0, 1), dst.W, dst.channels)
			for _, down := range in.axes[0].phases[0].terms {
				for _, across := range in.axes[1].phases[0].terms {
					if first, step, from, to := in.pixelsRead(run, down, across); from < to {
						tap := simd.Rows(sums.At(down.tap*in.tapsAcross+across.tap, 0).Data, in.taps*sums.Row)
						pixels := simd.Rows(src.data[(first+from*step)*src.C:], step*src.C)
						simd.Multiply(s, false, tap, pixels.Transposed(), line.At(from, 0), at.k.count, n, to-from, true, nil)
					}
				}
			}
		}
	})
	simd.Transpose(in.filters(at.group, at.k.lo, at.n.lo), total, rows, at.n.count)
}
