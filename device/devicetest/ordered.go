package devicetest

import "github.com/eddy/eddy/ir"

func cumSum(g *generator) Case {
	x := g.awkward(g.number(), g.shape(1))
	return caseOf(ir.CumSum{Axis: g.IntN(len(x.Shape)), Reverse: g.oneIn(2)}, x.Shape, x)
}

func topK(g *generator) Case {
	x := g.awkward(g.number(), g.shape(1))
	p := ir.TopK{Axis: g.IntN(len(x.Shape)), Smallest: g.oneIn(2)}
	k := g.between(1, min(x.Shape[p.Axis], 9))
	return Case{Primitive: p, Operands: []ir.Tensor{x}, Result: ir.Type{DType: ir.Int64, Shape: x.Shape.With(p.Axis, k)}}
}

// put has many values for one place, and at times an index that is out of range.
func put(g *generator) Case {
	x := g.awkward(g.number(), g.shape(1))
	p := ir.Put{Axis: g.IntN(len(x.Shape)), Gradient: g.oneIn(2)}
	length := x.Shape[p.Axis]
	picked := x.Shape.With(p.Axis, g.between(1, length+2))
	index := g.fill(ir.Type{DType: ir.Int64, Shape: picked}, func() float64 { return float64(g.IntN(length)) })
	if g.oneIn(8) {
		ir.Reinterpret[int64](index.Data)[g.IntN(picked.Size())] = oneOf(g, int64(length), -int64(length)-1, 1<<40)
	}
	if p.Gradient {
		return caseOf(p, picked, x, index)
	}
	return caseOf(p, x.Shape, x, index, g.noise(x.DType, picked))
}
