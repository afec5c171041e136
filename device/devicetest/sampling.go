package devicetest

import (
	"math"

	"github.com/eddy/eddy/ir"
)

// derivative is mostly no derivative at all.
func (g *generator) derivative() [2]int {
	if g.oneIn(3) {
		return [2]int{g.IntN(2), g.IntN(3)}
	}
	return [2]int{}
}

func gridSample(g *generator) Case {
	p := ir.GridSample{
		Find: ir.SampleRole(g.IntN(3)), Mode: oneOf(g, ir.SampleBilinear, ir.SampleMode(g.IntN(3))), Padding: ir.SamplePadding(g.IntN(3)),
		Coordinates: ir.Coordinates(g.IntN(3)), Order: g.derivative(), Layout: g.preferred(),
	}
	im := g.images(14)
	x := g.noise(g.float(), p.Layout.Shape(im))
	if p.Coordinates != ir.Displacement {
		im.H, im.W = g.between(1, 9), g.between(1, 9)
	}
	output := g.noise(x.DType, p.Layout.Shape(im))
	im.C = 2
	grid := g.awkward(x.DType, p.Layout.Shape(im))
	if g.oneIn(3) {
		grid = g.fill(grid.Type, func() float64 { return math.Pow(g.NormFloat64(), 3) })
	}
	switch p.Find {
	case ir.SampleImage:
		return caseOf(p, x.Shape, output, grid)
	case ir.SampleGrid:
		return caseOf(p, grid.Shape, x, grid, output)
	}
	return caseOf(p, output.Shape, x, grid)
}

func windowCorrelation(g *generator) Case {
	p := ir.WindowCorrelation{
		Find: ir.CorrelationRole(g.IntN(3)), Radius: g.IntN(4), Scale: g.Float64(), XMajor: g.oneIn(2), Order: g.derivative(), Layout: g.preferred(),
	}
	im, dtype := ir.Images{N: g.between(1, 2), C: oneOf(g, 1, 5, 16, 36), H: g.between(1, 6), W: g.between(1, 9)}, g.float()
	a := g.noise(dtype, p.Layout.Shape(im))
	b := g.awkward(dtype, p.Layout.Resized(a.Shape, [2]int{g.between(1, 9), g.between(1, 9)}))
	im.C = 2
	centres := g.awkward(dtype, p.Layout.Shape(im))
	if spread := oneOf(g, 0, 1, 8.0); spread > 0 {
		centres = g.fill(centres.Type, func() float64 { return 3 + spread*g.NormFloat64() })
	}
	im.C = p.Side() * p.Side()
	cost := g.noise(dtype, p.Layout.Shape(im))
	switch p.Find {
	case ir.CorrelationA:
		return caseOf(p, a.Shape, cost, b, centres)
	case ir.CorrelationB:
		return caseOf(p, b.Shape, cost, a, centres)
	}
	return caseOf(p, cost.Shape, a, b, centres)
}
