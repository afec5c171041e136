package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
)

// convolution is one call of a driver that finds dst.
type convolution[T simd.Float] struct {
	*driver[T]
	in     operands[T]
	packed planes[T] // the weights of all sections, or nothing if each task packs its own
}

// convolve finds dst, in a task for each panel and block of rows. The weights are packed
// once, before the tasks start, unless the rows are few or the weights too many.
func (d *driver[T]) convolve(t *team.Team, direct *exact[T], in operands[T], done team.BlockFunc) {
	if d.plan.rows <= fewRows {
		d = d.balanced(t.Size(), d.groups)
	}
	c, size := convolution[T]{driver: d, in: in}, fewRows
	if d.plan.rows > fewRows && d.weightsPerChannel()*d.groups*d.n <= packedLimit {
		size = d.blockRows(reuse)
		c.packed = d.takeWeights(&t.Scratch, d.sections())
		t.For(d.sections(), func(s *team.Scratch, i int) {
			packSection(s, d.lowering, c.packed.from(i*len(d.plan.products), 0, 0), in, d.section(i))
		})
	}
	size = d.balancedRows(size, t.Size())
	blocks := intmath.CeilDiv(d.plan.rows, size)
	screened := d.Screen(t, in.srcData)

	t.For(d.groups*d.panels*blocks, func(s *team.Scratch, task int) {
		rows, first := piece(task%blocks, size, d.plan.rows), task/blocks*d.chunks
		at := d.section(first)
		screened := screened.part(at.group, d.groups)
		finiteWeights := false
		if runs := screened.runs(rows, accepted, partlyEmpty); runs != nil {
			s.Scope(func() { finiteWeights = c.computeRows(s, first, runs) })
		}
		if runs := screened.runs(rows, partlyEmpty, partlyEmpty); runs != nil {
			c.overwriteEmpty(s, at, runs, screened.empty)
		}
		if runs := screened.runs(rows, rejected, rejected); runs != nil {
			s.Scope(func() { direct.convolve(s, in, d.region(at, runs...), screened.magnitudes) })
		}
		if !finiteWeights {
			direct.repairNonFinite(s, in, d.region(at, rows))
		}
		if done != nil {
			d.report(s, done, rows, span{at.group*d.n + at.n.lo, at.n.count})
		}
	})
}

// balancedRows returns a block size of at most about limit rows. If the work is worth sharing, the cores get equal numbers of tasks.
func (d *driver[T]) balancedRows(limit, cores int) int {
	panels, blocks := d.groups*d.panels, intmath.CeilDiv(d.plan.rows, limit)
	work := d.plan.rows * d.weightsPerChannel() * d.groups * d.n
	if work > 64*team.Grain && (blocks > 1 || panels < cores) {
		blocks = intmath.CeilDiv(intmath.CeilDiv(blocks*panels, cores)*cores, panels)
	}
	return intmath.CeilDiv(intmath.CeilDiv(d.plan.rows, blocks), simd.GemmRows) * simd.GemmRows
}

// region returns the part of dst that some rows cover in a section's panel.
func (d *driver[T]) region(at section, runs ...span) region {
	r := region{group: at.group, channels: at.n}
	for _, rows := range runs {
		d.EachPositions(rows, func(run positionRun) { r.positions = append(r.positions, run) })
	}
	return r
}

// computeRows writes some runs of rows in the panel whose sections start at first. It reports whether the first
// row's sums are finite. If so the panel's weights are finite too, since each of them is a factor in that row.
func (c convolution[T]) computeRows(s *team.Scratch, first int, runs []span) (finite bool) {
	total := 0
	for _, rows := range runs {
		total += rows.count
	}
	eachRun := func(stack planes[T], f func(part planes[T], rows span)) {
		row := 0
		for _, rows := range runs {
			f(stack.from(0, row, 0), rows)
			row += rows.count
		}
	}
	sources, sums := c.takeRows(s, total)
	sums.sumPairwise(s, c.chunks, max(simd.LongestSum/(c.plan.depth*c.chunk), 1), func(sums planes[T], lo, hi int) {
		for i := first + lo; i < first+hi; i++ {
			s.Scope(func() {
				at := c.section(i)
				eachRun(sources, func(part planes[T], rows span) { c.Gather(s, part, c.in.srcImage(at), rows) })
				c.multiply(s, sums, sources, c.weights(s, i), total, at, i > first+lo)
			})
		}
	})
	at := c.section(first)
	eachRun(sums, func(part planes[T], rows span) { c.Scatter(s, c.in.dstImage(at), part, rows, c.in.epilogue(at)) })
	return simd.AllFinite(s, simd.Rows(sums.data, sums.plane), c.plan.sums, at.n.count)
}

// overwriteEmpty gives the outputs that are marked empty, in some runs of rows, the epilogue's value for a sum of zero.
func (c convolution[T]) overwriteEmpty(s *team.Scratch, at section, runs []span, empty []uint8) {
	dst, blank := c.in.dstImage(at), team.Take[T](s, at.n.count)
	clear(blank)
	c.in.epilogue(at).apply(simd.Rows(blank, 0), 1, len(blank))
	for _, rows := range runs {
		c.eachPixels(rows, func(first, step, count int) {
			for pixel := first; pixel < first+count*step; pixel += step {
				if empty[pixel] == 1 {
					copy(dst.data[pixel*dst.C:], blank)
				}
			}
		})
	}
}

// eachPixels lists the pixels of dst that some rows cover, in runs along a line. Pixels are counted through all the images.
func (d *driver[T]) eachPixels(rows span, f func(first, step, count int)) {
	down, across := d.axes[0].dstStep, d.axes[1].dstStep
	d.EachPositions(rows, func(at positionRun) {
		for y := at.y * down; y < min((at.y+1)*down, d.dst.H); y++ {
			clipped := func(x, step, count int) {
				if _, count := inside(x, step, count, d.dst.W); count > 0 {
					f((at.n*d.dst.H+y)*d.dst.W+x, step, count)
				}
			}
			if at.spacing == 1 { // The phases of neighbouring positions fill the line without gaps.
				clipped(at.x*across, 1, at.count*across)
				continue
			}
			for phase := range across {
				clipped(at.x*across+phase, at.spacing*across, at.count)
			}
		}
	})
}

// weights returns the planes of section i, which it packs if that has not been done.
func (c convolution[T]) weights(s *team.Scratch, i int) planes[T] {
	if c.packed.data != nil {
		return c.packed.from(i*len(c.plan.products), 0, 0)
	}
	weights := c.takeWeights(s, 1)
	packSection(s, c.lowering, weights, c.in, c.section(i))
	return weights
}

// multiply sets the sums to one section's products, or with accumulate adds those to them.
func (d *driver[T]) multiply(s *team.Scratch, sums, sources, weights planes[T], rows int, at section, accumulate bool) {
	for i, p := range d.plan.products {
		started := accumulate || i > 0 && d.plan.products[i-1].c == p.c
		simd.Multiply(s, d.rounded, sums.matrix(p.c, 0), sources.matrix(p.a, 0), weights.matrix(p.b, 0),
			rows, simd.Padded[T](at.n.count), p.depth*at.k.count, started, d.upcoming(weights, i))
	}
}
