package devicetest

import (
	"slices"

	"github.com/eddy/eddy/ir"
)

func reduce(g *generator) Case {
	p, x := ir.Reduce{Fold: oneOf(g, ir.Add, ir.Add, ir.Max, ir.Min)}, g.awkward(g.float(), g.shape(1))
	if p.Fold == ir.Add { // or a long sum cancels to less than its rounding
		x = g.fill(x.Type, g.Float64)
	}
	return caseOf(p, g.shrunk(x.Shape), x)
}

func softmax(g *generator) Case {
	x := g.awkward(g.float(), g.shape(1))
	return caseOf(ir.Softmax{Axis: g.IntN(len(x.Shape)), Log: g.oneIn(2)}, x.Shape, x)
}

func argMax(g *generator) Case {
	x := g.awkward(g.float(), g.shape(1))
	axis := g.IntN(len(x.Shape))
	return Case{ir.ArgMax{Axis: axis}, []ir.Tensor{x}, ir.Type{DType: ir.Int32, Shape: x.Shape.With(axis, 1)}}
}

// gather at times has an index that is out of range.
func gather(g *generator) Case {
	picked := g.shape(1)
	p := ir.Gather{Axis: g.IntN(len(picked)), Scatter: g.oneIn(2)}
	length := max(oneOf(g, 1, 3, 8), picked[p.Axis]/16)
	from, to := picked.With(p.Axis, length), picked
	if p.Scatter {
		from, to = to, from
	}
	places := g.shrunk(picked).Raised(len(picked)).With(p.Axis, picked[p.Axis])
	index := g.fill(ir.Type{DType: ir.Int64, Shape: places}, func() float64 { return float64(g.IntN(length)) })
	if g.oneIn(8) {
		ir.Reinterpret[int64](index.Data)[g.IntN(places.Size())] = oneOf(g, int64(length), -int64(length)-1, 1<<40)
	}
	return caseOf(p, to, g.awkward(g.float(), from), index)
}

func matMul(g *generator) Case {
	sizes := []int{oneOf(g, 1, 2, 7, 16, 40), oneOf(g, 1, 5, 32), oneOf(g, 1, 13, 72)}
	sizes[g.IntN(3)] *= oneOf(g, 1, 9)
	m, n, k := sizes[0], sizes[1], sizes[2]
	p, dtype := ir.MatMul{Transpose: [2]bool{g.oneIn(2), g.oneIn(2)}}, g.float()
	batch := oneOf(g, ir.Shape{}, ir.Shape{2}, ir.Shape{2, 3})
	batches := [2]ir.Shape{batch, batch}
	batches[g.IntN(2)] = g.shrunk(batch)
	var operands []ir.Tensor
	for i, matrix := range []ir.Shape{{m, k}, {k, n}} {
		if p.Transpose[i] {
			slices.Reverse(matrix)
		}
		operands = append(operands, g.noise(dtype, slices.Concat(batches[i], matrix)))
	}
	return caseOf(p, slices.Concat(batch, ir.Shape{m, n}), operands...)
}
