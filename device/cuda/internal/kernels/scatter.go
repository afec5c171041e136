package kernels

import "github.com/eddy/eddy/ir"

// Sums is a result that is added up in fixed point: Bits of each word lie below a cell's largest term. Other kernels use only Out.
type Sums struct {
	Out       Ref
	Words     Ref `c:"u64"`
	Exponents Ref `c:"int"`
	Count     int
	Bits      int32
	Measuring bool
}

// Gather is the parameter of [ir.Gather]. Its nest walks the picked elements, through the whole tensor but for its axis, and the index.
type Gather struct {
	In                    Ref
	Index                 Ref `c:"i64"`
	Fault                 Ref `c:"Fault"`
	Count, Length, Stride int
	Sums                  Sums
	Nest                  Nest
}

// scatter runs both passes of a kernel that adds at most that many terms to a cell of the result.
func (b *builder) scatter(terms int, pass func(Sums)) {
	count, wordBytes := b.Result.Shape.Size(), 2*b.Result.Bytes()
	size := roundUp(wordBytes+4*count, 16)
	words := b.scratch(size)
	b.clear(words, size)
	sums := Sums{result, words, words + Ref(wordBytes), count, int32(62 - log2(terms)), true}
	pass(sums)
	sums.Measuring = false
	pass(sums)
	launch(b, "scatter", named("settle", b.dtype()), threads(count), sums)
}

func (b *builder) gather(g ir.Gather) {
	whole, picked := b.Operands[0].Shape, b.Result.Shape
	if g.Scatter {
		whole, picked = picked, whole
	}
	strides := whole.Strides()
	p := Gather{In: operand(0), Index: operand(1), Fault: fault, Count: picked.Size(), Length: whole[g.Axis], Stride: strides[g.Axis]}
	strides[g.Axis] = 0
	p.Nest = b.nest(loops(picked, strides, broadcastStrides(b.Operands[1].Shape, len(picked))))
	pass := func(sums Sums) {
		p.Sums = sums
		launch(b, "scatter", named("gather", b.storedType()), threads(p.Count), p)
	}
	switch {
	case !g.Scatter:
		pass(Sums{Out: result})
	case b.dtype().IsFloat():
		b.scatter(picked[g.Axis], pass)
	case b.dtype() == ir.Int64:
		b.clear(result, b.Result.Bytes())
		pass(Sums{Words: result})
	default:
		b.decline("CUDA adds only floats and int64 into places")
	}
}
