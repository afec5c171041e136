package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
)

// weightGradient finds the weight's gradient, in a task for each section and share of the rows.
func (d *driver[T]) weightGradient(t *team.Team, gradient, src, dst, _ []T, done team.BlockFunc) {
	const (
		ample, ampleRows   = 64, 512 // tasks for a large machine, if each gets enough rows to hide its unpacking
		needed, neededRows = 2, 24
	)
	sections := d.sections()
	shares := max(min(team.CeilDiv(ample, sections), d.plan.rows/ampleRows), min(team.CeilDiv(needed, sections), d.plan.rows/neededRows), 1)
	if shares > 1 && sections%2 == 1 {
		shares += shares % 2
	}
	sumShares(t, gradient, shares, func(partials []T) {
		t.For(shares*sections, func(s *team.Scratch, task int) {
			share := task / sections
			lo, hi := share*d.plan.rows/shares, (share+1)*d.plan.rows/shares
			d.correlate(s, partials[share*len(gradient):], src, dst, d.section(task%sections), span{lo, hi - lo})
		})
	})
	announceAll(t, done, len(gradient))
}

// announceAll gives done a finished result of that many elements.
func announceAll(t *team.Team, done team.BlockFunc, length int) {
	if done != nil {
		t.Range(length, 1, func(s *team.Scratch, lo, hi int) {
			done.Call(s, team.Block{Offset: lo, Stride: hi - lo, Rows: 1, Cols: hi - lo})
		})
	}
}

// announceLines gives done some whole lines of dst, counted through all the images.
func (p *problem) announceLines(s *team.Scratch, done team.BlockFunc, lo, hi int) {
	done.Call(s, team.Block{Offset: lo * p.dst.W * p.dst.C, Stride: p.dst.C, Rows: (hi - lo) * p.dst.W, Cols: p.groups * p.n})
}

// correlate finds what some rows give to a section of the gradient.
func (d *driver[T]) correlate(s *team.Scratch, gradient, src, dst []T, at section, share span) {
	size := evenPieces(share.count, max(d.blockRows(reuse), reuse), 1)
	weights := d.takeWeights(s, 1)
	sources, sums := d.takeRows(s, size)
	for block := range team.CeilDiv(share.count, size) {
		rows := piece(block, size, share.count)
		rows.lo += share.lo
		d.Gather(s, sources, d.srcImage(src, at), rows)
		d.GatherSums(s, sums, d.dstImage(dst, at), rows)
		for i, p := range d.plan.products {
			simd.GemmRounded(s, d.rounded, weights.matrix(p.b, 0), sources.matrix(p.a, 0).Transposed(), sums.matrix(p.c, 0),
				p.depth*at.k.count, simd.Padded[T](at.n.count), rows.count, block > 0, d.upcoming(weights, i))
		}
	}
	d.unpackSection(s, gradient, weights, at)
}

// sumShares has fill write that many partial results, one after another, and adds
// them up in order. Their number must follow from shapes alone, so that bits do.
func sumShares[T simd.Float](t *team.Team, total []T, shares int, fill func(partials []T)) {
	if shares == 1 {
		fill(total)
		return
	}
	partials := team.Take[T](&t.Scratch, shares*len(total))
	fill(partials)
	t.Range(len(total), 2, func(_ *team.Scratch, lo, hi int) {
		sum := simd.Rows(total[lo:], 0)
		copy(total[lo:hi], partials[lo:])
		simd.Map(simd.Add, sum, sum, simd.Rows(partials[len(total)+lo:], len(total)), shares-1, hi-lo, 0)
	})
}
