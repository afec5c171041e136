package kernels

import "github.com/eddy/eddy/ir"

// Ordered is the parameter of the kernels that heed the order of elements along the middle axis of [outer, Length, Inner].
type Ordered struct {
	Out, In, Values Ref
	Index           Ref `c:"i64"`
	Owners          Ref `c:"int"` // for each element of a put's whole tensor, 1 + the row of the last value that lands on it
	Fault           Ref `c:"Fault"`
	Lines, Length   int
	Inner           Divisor
	Picked          Divisor // the length of the index along the axis
	Threads         Divisor // for each line: a power of two, within a warp
	Backwards       bool    // from the last element of a sum, or from the smallest of a ranking
}

const warpThreads = 32

// storedType is the element type of the kernels that treat a bool as the byte that it is.
func (b *builder) storedType() ir.DType {
	if b.dtype() == ir.Bool {
		return ir.Uint8
	}
	return b.dtype()
}

func orderedAlong(shape ir.Shape, axis int) Ordered {
	inner := shape[axis+1:].Size()
	return Ordered{
		Out: result, In: operand(0), Fault: fault, Lines: shape[:axis].Size() * inner, Length: shape[axis],
		Inner: by(inner), Threads: by(min(1<<log2(shape[axis]), warpThreads)),
	}
}

func (b *builder) cumSum(c ir.CumSum) {
	p := orderedAlong(b.Result.Shape, c.Axis)
	p.Backwards = c.Reverse
	if p.Inner.Value >= warpThreads { // Neighbouring lines are neighbours in memory, so each takes one thread.
		p.Threads = by(1)
	}
	launch(b, "ordered", named("cumsum", b.storedType()), threads(p.Lines*p.Threads.Value), p)
}

// mostRankingReads limits the elements that a line's threads read, which is the line's length for each place that they find.
const mostRankingReads = 1 << 25

func (b *builder) topK(t ir.TopK) {
	p := orderedAlong(b.Operands[0].Shape, t.Axis)
	p.Index = result
	p.Picked = by(b.Result.Shape[t.Axis])
	p.Backwards = t.Smallest
	if p.Length*p.Picked.Value > mostRankingReads {
		b.decline("it ranks %d of %d elements, for which the CPU is faster", p.Picked.Value, p.Length)
	}
	launch(b, "ordered", named("top_k", b.storedType()), threads(p.Lines*p.Threads.Value), p)
}

// put first finds the value that stays in each place, so that the result does not depend on the threads' order.
func (b *builder) put(put ir.Put) {
	whole, index := b.Operands[0], b.Operands[1].Shape
	p, ownerBytes := orderedAlong(whole.Shape, put.Axis), roundUp(4*whole.Shape.Size(), 16)
	p.Index = operand(1)
	p.Picked = by(index[put.Axis])
	p.Owners = b.scratch(ownerBytes)
	b.clear(p.Owners, ownerBytes)
	launch(b, "ordered", "put_owners", threads(index.Size()), p)
	if put.Gradient {
		launch(b, "ordered", named("put_gradient", b.storedType()), threads(index.Size()), p)
		return
	}
	p.Values = operand(2)
	launch(b, "ordered", named("put", b.storedType()), threads(whole.Shape.Size()), p)
}
