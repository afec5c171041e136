package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
)

// gradientKernel returns the kernel for the weight's gradient. Where the lowering's
// result may hold products that are not a tap's own, [exactGradient] computes it again.
func (d *driver[T]) gradientKernel() Kernel[T] {
	_, isWinograd := d.lowering.(*tiled[T])
	return func(t *team.Team, gradient, src, dst, _ []T, done team.BlockFunc) {
		in := operands[T]{problem: d.problem, srcData: src, dstData: dst, weight: gradient}
		var right bool
		if isWinograd {
			check := newGradientCheck(t, in, d.shares())
			d.weightGradient(t, in, check)
			right = check.correctGradient(t)
		} else {
			// im2col multiplies the padding by dst. That matters only if a value in dst
			// is not finite, and then it shows in every tap of that channel.
			d.weightGradient(t, in, nil)
			right = simd.AllFinite(&t.Scratch, in.filters(0, 0, 0), d.groups*d.n, 1)
		}
		if !right {
			computeExactGradient(t, in)
		}
		reportAll(t, done, len(gradient))
	}
}

// shares is the number of parts into which the weight's gradient cuts the rows.
func (d *driver[T]) shares() int {
	// There are tasks enough for a large machine if each gets so many rows that unpacking its section costs
	// little in comparison. There are tasks enough for two cores even if each gets few rows.
	const (
		manyTasks, manyRows   = 64, 512
		leastTasks, leastRows = 2, 24
	)
	sections := d.sections()
	shares := max(min(intmath.CeilDiv(manyTasks, sections), d.plan.rows/manyRows), min(intmath.CeilDiv(leastTasks, sections), d.plan.rows/leastRows), 1)
	if shares > 1 && sections%2 == 1 {
		shares += shares % 2 // An even number of tasks keeps two cores busy.
	}
	return shares
}

// weightGradient finds the weight's gradient, in a task for each section and share of the rows. check may be nil.
func (d *driver[T]) weightGradient(t *team.Team, in operands[T], check *gradientCheck[T]) {
	sections, shares := d.sections(), d.shares()
	sumShares(t, in.weight, shares, func(partials []T) {
		t.For(shares*sections, func(s *team.Scratch, task int) {
			share, partial := task/sections, in
			partial.weight = partials[share*len(in.weight):]
			d.sectionGradient(s, partial, d.section(task%sections), share, check)
		})
	})
}

// sectionGradient finds what a share of the rows gives to a section of the gradient.
func (d *driver[T]) sectionGradient(s *team.Scratch, in operands[T], at section, share int, check *gradientCheck[T]) {
	shares := d.shares()
	first := share * d.plan.rows / shares
	count := (share+1)*d.plan.rows/shares - first
	size := evenPieces(count, max(d.blockRows(reuse), reuse), 1)
	weights := d.takeWeights(s, 1)
	sources, sums := d.takeRows(s, size)
	weights.sumPairwise(s, intmath.CeilDiv(count, size), max(simd.LongestSum/size, 1), func(weights planes[T], lo, hi int) {
		for block := lo; block < hi; block++ {
			rows := piece(block, size, count)
			rows.lo += first
			d.Gather(s, sources, in.srcImage(at), rows)
			d.GatherSums(s, sums, in.dstImage(at), rows)
			if check != nil {
				check.observe(share, at, rows, d.plan.rows)
			}
			for i, p := range d.plan.products {
				simd.Multiply(s, d.rounded, weights.matrix(p.b, 0), sources.matrix(p.a, 0).Transposed(), sums.matrix(p.c, 0),
					p.depth*at.k.count, simd.Padded[T](at.n.count), rows.count, block > lo, d.upcoming(weights, i))
			}
		}
	})
	unpackSection(s, d.lowering, weights, in, at)
}

// sumShares has fill write that many partial results, one after another, and adds
// them up in order. Their number must depend on the shapes alone, so that the total has the same bits on any number of cores.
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
