package kernels

import (
	"fmt"
	"math"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// The pixels that a warp owns, and the size of a block.
const latticeRows, latticeColumns, latticeThreads = 4, 8, 128

// Correlation is the parameter of [ir.Correlation]. Each tile of each phase of the lattice is shared by Tasks warps.
type Correlation struct {
	Out, First, Second    Ref
	Signs                 [2]Ref
	Image, Cost           Cells
	Side, Stride, Tasks   Divisor
	Tiles, Phases         [2]Divisor
	Images, Margin, Reach int
	OfB                   bool
}

func (b *builder) correlation(c ir.Correlation) {
	image, cost, name := c.Layout.Images(b.Operands[1].Shape), b.Operands[0].Shape, "cost_gradient"
	if c.Find == ir.CorrelationCost {
		cost, name = b.Result.Shape, "costs"
	}
	p := Correlation{
		Out: result, First: operand(0), Second: operand(1), Image: cellsOf(image, 1), Cost: cellsOf(c.Layout.Images(cost), 1),
		Side: by(2*c.Reach + 1), Images: image.N, Margin: c.Margin, Reach: c.Reach, Stride: by(c.Stride), OfB: c.Find == ir.CorrelationB,
	}
	if c.Signed {
		p.Signs = [2]Ref{operand(2), operand(3)}
	}
	tiles, partners := image.N, 1
	for axis, own := range []int{latticeRows, latticeColumns} {
		length := image.Size()[axis]
		p.Phases[axis], p.Tiles[axis] = by(min(c.Stride, length)), by(intmath.CeilDiv(length, own*c.Stride))
		tiles, partners = tiles*p.Phases[axis].Value*p.Tiles[axis].Value, partners*min(own+2*c.Reach, intmath.CeilDiv(length, c.Stride))
	}
	tiled, tasks := "tiled_costs", intmath.CeilDiv(partners, 32)
	if c.Find != ir.CorrelationCost {
		blocks := min(intmath.CeilDiv(image.C, 32), 2)
		tiled, tasks = fmt.Sprint("tiled_cost_gradient", blocks), intmath.CeilDiv(image.C, 32*blocks)
	}
	fits := max(tiles*tasks, partners*(latticeColumns+2*c.Reach), image.H, image.W) <= maxTiledLength && max(p.Image.Count, p.Cost.Count)/image.N <= math.MaxInt32
	if c.Signed || b.dtype() != ir.Float32 || image.C%4 != 0 || !fits {
		launch(b, "correlation", named(name, b.dtype()), threads(b.Result.Shape.Size()), p)
		return
	}
	p.Tasks = by(tasks)
	if c.Find == ir.CorrelationCost {
		b.clear(result, b.Result.Bytes())
	}
	// These kernels wait for memory more than for tensor cores, so bfloat16 would gain nothing on TF32.
	launch(b, "correlation_tiled", named(tiled, min(b.Precision, device.TF32)), grid{intmath.CeilDiv(32*tiles*tasks, latticeThreads), latticeThreads, 0}, p)
}
