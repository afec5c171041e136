package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// The blocking, in elements or rows. It suits second-level caches from 512 KiB up.
const (
	chunkElements = 8192     // a section's channels of src, times its products
	chunkDepth    = 320      // and its inner dimension, where a patch has many taps
	panelChannels = 128      // its channels of dst
	blockElements = 64 << 10 // the sources and the sums of a block of rows, where the weights are few
	reuse         = 72       // rows that pay for fetching weights from beyond the core's cache
	fewRows       = 256      // rows that pay for packing them
	packedLimit   = 9 << 19  // the most weights that are packed ahead
	widestVector  = 16
)

// driver runs a scheme's products.
type driver[T simd.Float] struct {
	*problem
	scheme[T]
	plan           outline
	chunk, panel   int // a section's size in k and in n
	chunks, panels int
	rounded        bool // to bfloat16
}

func newDriver[T simd.Float](p *problem, s scheme[T]) *driver[T] {
	d := &driver[T]{problem: p, scheme: s, plan: s.Outline()}
	elements, channels := sectionSize[T](d.plan)
	d.chunk = evenPieces(p.k, max(min(elements/len(d.plan.products), chunkDepth/d.plan.depth), widestVector), widestVector)
	d.panel = evenPieces(p.n, max(channels, min(blockElements/2/d.weightsPerChannel(), 4*panelChannels)), widestVector)
	d.chunks, d.panels = team.CeilDiv(p.k, d.chunk), team.CeilDiv(p.n, d.panel)
	if p.find == ir.ConvWeight && d.plan.rows <= fewRows {
		return d.spread(2, p.groups*d.chunks) // for two cores on any machine, since the sections decide the order of the sums
	}
	return d
}

// sectionSize gives the limits that chunkElements and panelChannels stand for. The widest vectors double the speed of
// products and not of caches, so there a section is wider, to gather less often, and for few rows shallower, to stay cached.
func sectionSize[T simd.Float](plan outline) (elements, channels int) {
	const mostSums = 64 // planes that may be twice as wide
	if simd.Lanes[T]() < widestVector {
		return chunkElements, panelChannels
	}
	if elements = min(max(reuse*plan.rows, chunkElements/4), chunkElements); plan.sums > mostSums {
		return elements, panelChannels
	}
	return elements, 2 * panelChannels
}

// spread narrows the panels, each of which makes that many tasks, until the cores have as many each.
// It stops where gathering the rows for each panel would cost more than packing its weights.
func (d driver[T]) spread(cores, tasks int) *driver[T] {
	panels := team.CeilDiv(team.CeilDiv(d.panels*tasks, cores)*cores, tasks)
	narrowest := d.plan.sources * d.plan.rows / len(d.plan.products)
	if panel := evenPieces(d.n, team.CeilDiv(d.n, panels), simd.Lanes[T]()); panel >= narrowest {
		d.panel, d.panels = panel, team.CeilDiv(d.n, panel)
	}
	return &d
}

// weightsPerChannel is the packed weights of all chunks, for one channel of dst.
func (d *driver[T]) weightsPerChannel() int { return len(d.plan.products) * d.plan.depth * d.k }

func (d *driver[T]) kernel() Kernel[T] {
	if d.find == ir.ConvWeight {
		return d.weightGradient
	}
	return d.convolve
}

// section numbers the sections by group, then by panel, then by chunk.
func (d *driver[T]) section(i int) section {
	return section{i / d.chunks / d.panels, piece(i%d.chunks, d.chunk, d.k), piece(i/d.chunks%d.panels, d.panel, d.n)}
}

func (d *driver[T]) sections() int { return d.groups * d.panels * d.chunks }

func (d *driver[T]) srcImage(data []T, at section) image[T] {
	return newImage(d.src, data, span{at.group*d.k + at.k.lo, at.k.count})
}

func (d *driver[T]) dstImage(data []T, at section) image[T] {
	return newImage(d.dst, data, span{at.group*d.n + at.n.lo, at.n.count})
}

// takeWeights returns the planes for that many sections.
func (d *driver[T]) takeWeights(s *team.Scratch, sections int) planes[T] {
	return takePlanes[T](s, sections*len(d.plan.products), d.plan.depth*d.chunk, d.panel)
}

func (d *driver[T]) takeRows(s *team.Scratch, rows int) (sources, sums planes[T]) {
	return takePlanes[T](s, d.plan.sources, rows, d.plan.depth*d.chunk), takePlanes[T](s, d.plan.sums, rows, d.panel)
}

// blockRows gives as many rows as stay in the core's cache, or least if the weights do not stay there anyway.
func (d *driver[T]) blockRows(least int) int {
	if d.weightsPerChannel()*d.panel <= blockElements {
		least = 2 * simd.GemmRows
	}
	return max(blockElements/(d.plan.sources*d.plan.depth*d.chunk+d.plan.sums*d.panel), least)
}

// upcoming is the plane of weights that the product after i uses.
func (d *driver[T]) upcoming(weights planes[T], i int) []T {
	if i+1 == len(d.plan.products) {
		return nil
	}
	return weights.whole(d.plan.products[i+1].b)
}

// convolve finds dst, in a task for each panel and block of rows. The weights are
// packed once, ahead, unless rows are few or weights too many; then each task packs its own.
func (d *driver[T]) convolve(t *team.Team, dst, src, weight, bias []T, done team.BlockFunc) {
	if d.plan.rows <= fewRows {
		d = d.spread(t.Size(), d.groups)
	}
	columns, size := d.groups*d.panels, fewRows
	ahead := d.plan.rows > fewRows && d.weightsPerChannel()*d.groups*d.n <= packedLimit
	if ahead {
		size = d.blockRows(reuse)
	}
	blocks := team.CeilDiv(d.plan.rows, size)
	if work := d.plan.rows * d.weightsPerChannel() * d.groups * d.n; work > 64*team.Grain && (blocks > 1 || columns < t.Size()) {
		blocks = team.CeilDiv(team.CeilDiv(blocks*columns, t.Size())*t.Size(), columns)
	}
	size = team.CeilDiv(team.CeilDiv(d.plan.rows, blocks), simd.GemmRows) * simd.GemmRows
	blocks = team.CeilDiv(d.plan.rows, size)

	var packed planes[T]
	if ahead {
		packed = d.takeWeights(&t.Scratch, d.sections())
		t.For(d.sections(), func(s *team.Scratch, i int) {
			d.packSection(s, packed.from(i*len(d.plan.products), 0), weight, d.section(i))
		})
	}
	t.For(columns*blocks, func(s *team.Scratch, task int) {
		rows, first := piece(task%blocks, size, d.plan.rows), task/blocks*d.chunks
		sources, sums := d.takeRows(s, rows.count)
		for i := first; i < first+d.chunks; i++ {
			s.Scope(func() {
				at := d.section(i)
				d.Gather(s, sources, d.srcImage(src, at), rows)
				var weights planes[T]
				if ahead {
					weights = packed.from(i*len(d.plan.products), 0)
				} else {
					weights = d.takeWeights(s, 1)
					d.packSection(s, weights, weight, at)
				}
				d.multiply(s, sums, sources, weights, rows.count, at)
			})
		}
		at := d.section(first)
		d.Scatter(s, d.dstImage(dst, at), sums, rows, epilogue[T]{bias, d.activation}.from(at.group*d.n+at.n.lo))
		if done != nil {
			d.announce(s, done, rows, span{at.group*d.n + at.n.lo, at.n.count})
		}
	})
}

// multiply adds one section's products to the sums, which the first section starts.
func (d *driver[T]) multiply(s *team.Scratch, sums, sources, weights planes[T], rows int, at section) {
	for i, p := range d.plan.products {
		started := at.k.lo > 0 || i > 0 && d.plan.products[i-1].c == p.c
		simd.GemmRounded(s, d.rounded, sums.matrix(p.c, 0), sources.matrix(p.a, 0), weights.matrix(p.b, 0),
			rows, simd.Padded[T](at.n.count), p.depth*at.k.count, started, d.upcoming(weights, i))
	}
}
