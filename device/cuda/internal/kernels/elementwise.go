package kernels

import "github.com/eddy/eddy/ir"

const (
	chainThreads = 128
	maxLinks     = 12
)

// Link is one instruction of a chain. First and Second are slots: the operands, and then the links before.
type Link struct {
	Op, First, Second int32
	Constant          float64 // a slope or a step
}

// Chain is the parameter of the element-wise kernels.
type Chain struct {
	Out                     Ref
	Operands                [maxOperands]Ref
	Fault                   Ref `c:"Fault"`
	Count                   int
	OperandCount, LinkCount int32
	Packed                  bool // four elements from a multiple of four on are neighbours in each operand, or the same
	Links                   [maxLinks]Link
	Nest                    Nest
}

func opcode(p ir.Primitive) int32 {
	const firstBinary = int32(ir.Erf) + 1
	switch p := p.(type) {
	case ir.Unary:
		return int32(p)
	case ir.Binary:
		return firstBinary + int32(p)
	case ir.Gate:
		return firstBinary + int32(ir.Equal) + 1
	}
	return firstBinary + int32(ir.Equal) + 2
}

func (b *builder) single(p ir.Primitive) {
	b.chain(ir.Chain{Links: []ir.Link{{Primitive: p, Args: []int{0, len(b.Operands) - 1}}}})
}

func (b *builder) chain(c ir.Chain) {
	if len(c.Links) > maxLinks {
		b.decline("the chain has more than %d links", maxLinks)
		return
	}
	shape := b.Result.Shape
	p := Chain{Out: result, Fault: fault, Count: shape.Size(), OperandCount: int32(len(b.Operands)), LinkCount: int32(len(c.Links))}
	var strides [][]int
	for i, t := range b.Operands {
		p.Operands[i], strides = operand(i), append(strides, broadcastStrides(t.Shape, len(shape)))
	}
	for i, link := range c.Links {
		p.Links[i] = Link{Op: opcode(link.Primitive), First: int32(link.Args[0]), Second: int32(link.Args[len(link.Args)-1])}
		switch primitive := link.Primitive.(type) {
		case ir.Gate:
			p.Links[i].Constant = primitive.Slope
		case ir.Quantize:
			p.Links[i].Constant = primitive.Step(b.dtype())
		}
	}
	list := loops(shape, strides...)
	p.Nest, p.Packed = b.nest(list), len(list) == 1 || list[0].count%4 == 0
	module, slots := "chain_others", len(b.Operands)+len(c.Links)-1
	if b.dtype() == ir.Float32 {
		module = "chain_float32"
	}
	launch(b, module, named("chain", b.dtype()), grid{ceilDiv(p.Count, 4*chainThreads), chainThreads, slots * chainThreads * 4 * b.dtype().Size()}, p)
}

// Random is the parameter of [ir.Random].
type Random struct {
	Out     Ref
	Counter Ref `c:"u64"`
	Seed    uint64
	Start   uint64
	Count   int
}

// Update is the parameter of the optimisers. SGD's momentum is Beta1.
type Update struct {
	Changed                      [3]Ref
	Gradient                     Ref
	Rate, Scale, Steps           Ref `c:"double"`
	Result                       Ref `c:"u8"`
	Count, ResultSize            int
	Beta1, Beta2, Epsilon, Decay float64
	Nesterov, Decoupled          bool
}

func (b *builder) update(u ir.Update, p Update) {
	n := u.Changes()
	for i := range n {
		p.Changed[i] = operand(i)
	}
	p.Gradient, p.Rate, p.Scale = operand(n), operand(n+1), operand(n+2)
	p.Result, p.ResultSize, p.Count = result, b.Result.Bytes(), b.Operands[0].Shape.Size()
	launch(b, "update", named(u.Name(), b.dtype()), b.resident(ceilDiv(p.Count, 4)).sharing(16), p)
}
