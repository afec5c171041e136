package conv

import (
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
)

// im2col is the lowering with a row for each position and one product for each
// pair of phases. A row of sources is the patch under the kernel.
type im2col[T simd.Float] struct {
	*problem
	pairs   [][2]phase // a phase down and a phase across
	patches [][2]phase // the pairs that read different cells: one for each plane of sources
	patchOf []int      // the index of each pair's patch
}

func newIm2col[T simd.Float](p *problem) im2col[T] {
	d := im2col[T]{problem: p}
	for _, down := range p.axes[0].phases {
		for _, across := range p.axes[1].phases {
			pair := [2]phase{down, across}
			patch := slices.IndexFunc(d.patches, func(known [2]phase) bool { return known[0].readsLike(down) && known[1].readsLike(across) })
			if patch < 0 {
				patch = len(d.patches)
				d.patches = append(d.patches, pair)
			}
			d.pairs = append(d.pairs, pair)
			d.patchOf = append(d.patchOf, patch)
		}
	}
	return d
}

func (d im2col[T]) Plan() productPlan {
	o := productPlan{rows: d.src.N * d.axes[0].positions * d.axes[1].positions, sources: len(d.patches), sums: len(d.pairs), depth: 1, moves: 1.5}
	for i, pair := range d.pairs {
		depth := len(pair[0].terms) * len(pair[1].terms)
		o.calls += d.src.N * d.axes[0].positions * (depth + 1)
		o.products = append(o.products, product{d.patchOf[i], i, i, depth})
		o.depth = max(o.depth, depth)
	}
	return o
}

func (d im2col[T]) eachRun(rows span, f func(row, n, y, x, count int)) {
	across := d.axes[1].positions
	eachRun(rows, d.axes[0].positions, across, func(col int) int { return across - col }, f)
}

func (d im2col[T]) EachPositions(rows span, f func(positionRun)) {
	d.eachRun(rows, func(_, n, y, x, count int) { f(positionRun{n, y, x, 1, count}) })
}

func (d im2col[T]) Gather(s *team.Scratch, sources planes[T], src image[T], rows span) {
	step := d.axes[1].srcStep
	s.Scope(func() {
		var padded []T
		if src.channels == src.C && d.axes[1].spacing == 1 && step <= d.tapsAcross {
			padded = team.Take[T](s, (min(rows.count, d.axes[1].positions)*step+d.tapsAcross)*src.C)
		}
		d.eachRun(rows, func(row, n, y, x, count int) {
			for i, pair := range d.patches {
				across := pair[1].terms
				for j := 0; j < len(pair[0].terms) && len(across) > 0; j++ {
					patches := sources.matrix(i, row).At(0, j*len(across)*src.channels)
					line := y*d.axes[0].srcStep + pair[0].terms[j].offset
					if last := len(across) - 1; padded != nil && last > 0 && across[last].offset-across[0].offset == last {
						// Each patch's line is contiguous, so one copy serves all its taps. That matters when channels are few.
						pixels := src.contiguous(padded, n, line, x*step+across[0].offset, (count-1)*step+len(across))
						simd.Copy(patches, simd.Rows(pixels, step*src.C), count, len(across)*src.C)
						continue
					}
					for k, term := range across {
						src.read(patches.At(0, k*src.channels), n, line, x*step+term.offset, step, count)
					}
				}
			}
		})
	})
}

// Screen rejects nothing, since each row is one receptive field.
func (im2col[T]) Screen(*team.Team, []T) screening[T] { return screening[T]{} }

func (d im2col[T]) Scatter(_ *team.Scratch, dst image[T], sums planes[T], rows span, finish epilogue[T]) {
	d.eachRun(rows, func(row, n, y, x, count int) { d.store(dst, sums, row, positionRun{n, y, x, 1, count}, finish) })
}

// store writes the pixels of every phase at a run of positions, whose sums start at a row.
func (d im2col[T]) store(dst image[T], sums planes[T], row int, at positionRun, finish epilogue[T]) {
	down, across := d.axes[0].dstStep, d.axes[1].dstStep
	for i, pair := range d.pairs {
		if _, count := inside(at.x, at.spacing, at.count, pair[1].positions); at.y < pair[0].positions && count > 0 {
			pixels := dst.pixels(at.n, pair[0].first+at.y*down, pair[1].first+at.x*across, at.spacing*across)
			finish.store(pixels, sums.matrix(i, row), count, dst.channels)
		}
	}
}

func (d im2col[T]) GatherSums(_ *team.Scratch, sums planes[T], dst image[T], rows span) {
	simd.Copy(sums.matrix(0, 0), simd.Rows(dst.data[rows.lo*dst.C:], dst.C), rows.count, dst.channels)
}

// eachTap pairs each tap of a block with its rows among the weights.
func (d im2col[T]) eachTap(weights planes[T], block tapBlock[T], f func(packed, tap simd.Matrix[T])) {
	for i, pair := range d.pairs {
		row := block.k.lo
		for _, down := range pair[0].terms {
			for _, across := range pair[1].terms {
				f(weights.matrix(i, row), block.tap(down.tap*d.tapsAcross+across.tap))
				row += block.chunk
			}
		}
	}
}

func (d im2col[T]) Pack(_ *team.Scratch, weights planes[T], block tapBlock[T]) {
	d.eachTap(weights, block, func(packed, tap simd.Matrix[T]) { simd.Copy(packed, tap, block.k.count, block.n) })
}

func (d im2col[T]) Unpack(_ *team.Scratch, block tapBlock[T], weights planes[T]) {
	d.eachTap(weights, block, func(packed, tap simd.Matrix[T]) { simd.Copy(tap, packed, block.k.count, block.n) })
}
