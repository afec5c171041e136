package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
)

// scheme turns a problem into matrix products: sums[c] += sources[a] · weights[b].
// The planes of sources and sums have a row for each pixel or tile of dst.
type scheme[T simd.Float] interface {
	Outline() outline
	// EachPositions lists the positions that some rows cover, in runs along a line. They may lie past the image's edge.
	EachPositions(rows span, f func(n, y, x, spacing, count int))
	// Gather fills planes of sources from some rows of src.
	Gather(s *team.Scratch, sources planes[T], src image[T], rows span)
	// Scatter turns planes of sums into some rows of dst; GatherSums is its transpose.
	Scatter(s *team.Scratch, dst image[T], sums planes[T], rows span, finish epilogue[T])
	GatherSums(s *team.Scratch, sums planes[T], dst image[T], rows span)
	// Pack fills a block of the planes of weights; Unpack is its transpose.
	Pack(s *team.Scratch, weights planes[T], block tapBlock[T])
	Unpack(s *team.Scratch, block tapBlock[T], weights planes[T])
}

// outline is what the drivers and the cost model know of a scheme.
type outline struct {
	rows          int
	sources, sums int       // planes
	products      []product // one for each plane of weights, ordered by c
	depth         int       // the largest of the products'
	moves         float64   // cycles to move one vector into or out of a plane
	calls         int       // of vector kernels, to move them all
}

// product is one matrix product. Its inner dimension is depth times the channels.
type product struct{ a, b, c, depth int }

const (
	callCost      = 100  // cycles
	transposeCost = 1.25 // cycles to fetch an element and transpose it
	productCalls  = 2    // calls that cost as much as setting up one product
	imageFactor   = 1.5  // on moves of pixels, which come from further away than a block of weights
	startCost     = 3    // steps of a product that take as long as loading and storing its sums
)

// Cost estimates the cycles, on a core that retires two multiply-adds of vectors in each.
func (d *driver[T]) Cost() float64 {
	p, o, depth := d.problem, d.plan, 0
	for _, product := range o.products {
		depth += product.depth
	}
	inner := float64(depth * p.k)
	multiplying := (inner + float64(startCost*len(o.products))) * multiplyCost[T](p.n)
	moving := float64(o.sources)*vectors[T](o.depth*p.k) + float64(o.sums)*vectors[T](p.n)
	if d.rounded { // half the steps, and a pass over each factor
		multiplying, moving = multiplying/2+inner*vectors[T](p.n)/reuse, moving+inner/float64(simd.Lanes[T]())
	}
	packing := p.readingCost() + o.moves*inner*vectors[T](p.n)*float64(max(simd.Lanes[T]()/8, 1))
	calls := o.calls + productCalls*len(o.products)*d.panels*d.chunks*team.CeilDiv(o.rows, reuse)
	return float64(o.rows)*(multiplying+imageFactor*o.moves*moving) + packing + callCost*float64(calls)
}

// readingCost is that of the first pass over the weights, in any algorithm that packs them.
func (p *problem) readingCost() float64 { return transposeCost * float64(p.k*p.n*p.taps) }

func vectors[T simd.Float](n int) float64 { return float64(team.CeilDiv(n, simd.Lanes[T]())) }

// multiplyCost is the cycles to add one element times a row of n. A lone vector waits on its latency.
func multiplyCost[T simd.Float](n int) float64 { return max(vectors[T](n)/2, 4.0/simd.GemmRows) }

// planes is a stack of matrices of one shape.
type planes[T simd.Float] struct {
	data       []T
	row, plane int
}

// planeStrides pads rows and planes so that neither falls into a few sets of the cache.
func planeStrides[T simd.Float](rows, cols int) (row, plane int) {
	if row = simd.Padded[T](cols); row%128 == 0 {
		row = simd.Pitch(row)
	}
	return row, simd.Pitch(rows * row)
}

func takePlanes[T simd.Float](s *team.Scratch, count, rows, cols int) planes[T] {
	row, plane := planeStrides[T](rows, cols)
	return planes[T]{team.Take[T](s, count*plane), row, plane}
}

// matrix views one plane, from a row on.
func (p planes[T]) matrix(plane, row int) simd.Matrix[T] {
	return simd.Rows(p.data[plane*p.plane+row*p.row:], p.row)
}

// lines views a run of planes as the points of lines, which are rows from one on.
func (p planes[T]) lines(plane, row int) simd.Lines[T] {
	return simd.Lines[T]{Data: p.data, Offset: plane*p.plane + row*p.row, Point: p.plane, Line: p.row}
}

// from returns the stack that starts at a plane and a column.
func (p planes[T]) from(plane, col int) planes[T] {
	p.data = p.data[plane*p.plane+col:]
	return p
}

// whole is the memory of one plane.
func (p planes[T]) whole(plane int) []T { return p.data[plane*p.plane:][:p.plane] }

// eachRun cuts rows into runs that share an image and a line of a grid. limit
// says how long a run from a given column may be.
func eachRun(rows span, down, across int, limit func(col int) int, f func(row, n, line, col, count int)) {
	for row := 0; row < rows.count; {
		at := rows.lo + row
		line, col := at/across, at%across
		count := min(rows.count-row, limit(col))
		f(row, line/down, line%down, col, count)
		row += count
	}
}
