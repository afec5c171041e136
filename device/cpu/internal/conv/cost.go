package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/internal/intmath"
)

const (
	callCost      = 100  // the cycles of one call of a vector kernel
	transposeCost = 1.25 // the cycles to fetch an element and transpose it
	productCalls  = 2    // the calls that cost as much as setting up one product
	imageFactor   = 1.5  // how much more it costs to move pixels than a block of weights, which is in a nearer cache
	startCost     = 3    // the steps of a product that take as long as loading and storing its sums
)

// Cost estimates the cycles, on a core that retires two multiply-adds of vectors in each.
func (d *driver[T]) Cost() float64 {
	p, o := d.problem, d.plan
	depth := 0
	for _, product := range o.products {
		depth += product.depth
	}
	inner := float64(depth * p.k)
	multiplying := (inner + float64(startCost*len(o.products))) * multiplyCost[T](p.n)
	moving := float64(o.sources)*vectors[T](o.depth*p.k) + float64(o.sums)*vectors[T](p.n)
	if d.rounded { // bfloat16 takes half the steps, and one more pass over each factor.
		multiplying = multiplying/2 + inner*vectors[T](p.n)/reuse
		moving += inner / float64(simd.Lanes[T]())
	}
	packing := p.readingCost() + o.moves*inner*vectors[T](p.n)*float64(max(simd.Lanes[T]()/8, 1))
	calls := o.calls + productCalls*len(o.products)*d.panels*d.chunks*intmath.CeilDiv(o.rows, reuse)
	return float64(o.rows)*(multiplying+imageFactor*o.moves*moving) + packing + callCost*float64(calls)
}

// readingCost is the cost of the first pass over the weights, in any algorithm that packs them.
func (p *problem) readingCost() float64 { return transposeCost * float64(p.k*p.n*p.taps) }

func vectors[T simd.Float](n int) float64 { return float64(intmath.CeilDiv(n, simd.Lanes[T]())) }

// multiplyCost is the cycles to add one element times a row of n. A row of one vector is bound by the latency of its additions.
func multiplyCost[T simd.Float](n int) float64 { return max(vectors[T](n)/2, 4.0/simd.GemmRows) }
