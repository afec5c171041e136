package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// The weights are cut into sections, each of one chunk of src's channels and one panel of dst's, and the rows are cut
// into blocks. These sizes suit second-level caches from 512 KiB up.
const (
	chunkElements = 8192     // the most channels in a chunk, times the number of products
	chunkDepth    = 320      // the most channels in a chunk, times the depth of a product
	panelChannels = 128      // the most channels in a panel
	blockElements = 64 << 10 // the elements of a block's sources and sums, if the weights are few enough to stay in the cache
	reuse         = 72       // the rows that make it worth fetching weights from beyond the core's cache
	fewRows       = 256      // the rows that make it worth packing the weights
	packedLimit   = 9 << 19  // the most weights that are packed before the tasks start
	widestVector  = 16       // the lanes of any instruction set divide this
)

// driver runs a lowering's products.
type driver[T simd.Float] struct {
	*problem
	lowering[T]
	plan           productPlan
	chunk, panel   int // a section's size in k and in n
	chunks, panels int
	rounded        bool // whether it multiplies in bfloat16
}

func newDriver[T simd.Float](p *problem, l lowering[T]) *driver[T] {
	d := &driver[T]{problem: p, lowering: l, plan: l.Plan()}
	elements, channels := sectionSize[T](d.plan)
	d.chunk = evenPieces(p.k, max(min(elements/len(d.plan.products), chunkDepth/d.plan.depth), widestVector), widestVector)
	d.panel = evenPieces(p.n, max(channels, min(blockElements/2/d.weightsPerChannel(), 4*panelChannels)), widestVector)
	d.chunks, d.panels = intmath.CeilDiv(p.k, d.chunk), intmath.CeilDiv(p.n, d.panel)
	if p.find == ir.ConvWeight && d.plan.rows <= fewRows {
		// The number of sections decides the order of the gradient's sums, so it must not follow the real number of cores.
		return d.balanced(2, p.groups*d.chunks)
	}
	return d
}

// sectionSize returns chunkElements and panelChannels, adjusted for AVX-512. That doubles the speed of products but not of
// caches. So its panels are wider, to gather the rows less often, and for few rows its chunks are smaller, to stay cached.
func sectionSize[T simd.Float](plan productPlan) (elements, channels int) {
	const mostSums = 64 // With more planes of sums than this, wide panels would overflow the cache.
	if simd.Lanes[T]() < widestVector {
		return chunkElements, panelChannels
	}
	elements = min(max(reuse*plan.rows, chunkElements/4), chunkElements)
	if plan.sums > mostSums {
		return elements, panelChannels
	}
	return elements, 2 * panelChannels
}

// balanced returns a driver with narrower panels, so that the cores get equal numbers of tasks when each panel makes that
// many. It changes nothing if gathering the rows for such a panel would cost more than packing the panel's weights.
func (d driver[T]) balanced(cores, tasks int) *driver[T] {
	panels := intmath.CeilDiv(intmath.CeilDiv(d.panels*tasks, cores)*cores, tasks)
	narrowest := d.plan.sources * d.plan.rows / len(d.plan.products)
	if panel := evenPieces(d.n, intmath.CeilDiv(d.n, panels), simd.Lanes[T]()); panel >= narrowest {
		d.panel, d.panels = panel, intmath.CeilDiv(d.n, panel)
	}
	return &d
}

// weightsPerChannel is the number of packed weights, in all chunks, for one channel of dst.
func (d *driver[T]) weightsPerChannel() int { return len(d.plan.products) * d.plan.depth * d.k }

func (d *driver[T]) kernel() Kernel[T] {
	if d.find == ir.ConvWeight {
		return d.gradientKernel()
	}
	direct := newExact[T](d.problem)
	return func(t *team.Team, dst, src, weight, bias []T, done team.BlockFunc) {
		d.convolve(t, direct, operands[T]{d.problem, src, dst, weight, bias}, done)
	}
}

// section numbers the sections by group, then by panel, then by chunk.
func (d *driver[T]) section(i int) section {
	return section{i / d.chunks / d.panels, piece(i%d.chunks, d.chunk, d.k), piece(i/d.chunks%d.panels, d.panel, d.n)}
}

func (d *driver[T]) sections() int { return d.groups * d.panels * d.chunks }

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

// upcoming returns the plane of weights to prefetch during product i, which is the next product's.
func (d *driver[T]) upcoming(weights planes[T], i int) []T {
	if i+1 == len(d.plan.products) {
		return nil
	}
	return weights.whole(d.plan.products[i+1].b)
}
