package devicetest

import "github.com/eddy/eddy/ir"

func broadcast(g *generator) Case {
	shape := g.shape(0)
	return caseOf(ir.Broadcast{}, shape, g.noise(g.number(), g.shrunk(shape)))
}

func copying(g *generator) Case {
	x := g.awkward(g.number(), g.shape(0))
	return caseOf(ir.Copy{}, x.Shape, x)
}

func transpose(g *generator) Case {
	x := g.noise(g.number(), oneOf(g, g.shape(2), ir.Shape{g.between(1, 3), g.between(8, 70), g.between(8, 70)}))
	order := g.Perm(len(x.Shape))
	return caseOf(ir.Transpose{Order: order}, ir.Permute(x.Shape, order), x)
}

func (g *generator) box() (box ir.Box, small, large ir.Shape) {
	large = g.shape(1)
	box, small = g.boxIn(large)
	return box, small, large
}

func (g *generator) boxIn(large ir.Shape) (box ir.Box, small ir.Shape) {
	for _, n := range large {
		start, step := oneOf(g, 0, g.IntN(min(n, 5))), oneOf(g, 1, 1, 2)
		most := (n-start-1)/step + 1
		box.Start = append(box.Start, start)
		box.Step = append(box.Step, step)
		small = append(small, oneOf(g, most, g.between(1, most)))
	}
	return box, small
}

func crop(g *generator) Case {
	box, small, large := g.box()
	return caseOf(ir.Crop{Box: box}, small, g.noise(g.number(), large))
}

func embed(g *generator) Case {
	box, small, large := g.box()
	return caseOf(ir.Embed{Box: box}, large, g.noise(g.number(), small))
}

func concat(g *generator) Case {
	first := g.noise(g.number(), g.shape(1))
	axis, parts := g.IntN(len(first.Shape)), []ir.Tensor{first}
	length := first.Shape[axis]
	for range g.between(1, 3) {
		n := oneOf(g, 1, 2, 4)
		parts = append(parts, g.noise(first.DType, first.Shape.With(axis, n)))
		length = length + n
	}
	return caseOf(ir.Concat{Axis: axis}, first.Shape.With(axis, length), parts...)
}
