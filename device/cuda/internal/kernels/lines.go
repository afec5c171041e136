package kernels

import (
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// Lines is the parameter of the kernels that work along the middle axis of [Outer, Length, Inner], cut into parts of
// Span. A block is 2^Across threads across the last axis, 2^Along along the lines, and the rest for further lines.
type Lines struct {
	Out, In                    Ref
	Outer, Length, Inner, Span int
	Parts, ColumnBlocks        Divisor
	Across, Along, Op          int32
}

// perThread is the elements of a line for which it pays to add a thread.
const perThread = 4

func linesOf(outer, length, inner int) Lines {
	across := min(log2(inner), 5)
	along := min(log2(intmath.CeilDiv(length, perThread)), log2(blockThreads)-across)
	across = min(log2(inner), log2(blockThreads)-along)
	return Lines{Outer: outer, Length: length, Inner: inner, Span: length, Parts: by(1), ColumnBlocks: by(intmath.CeilDiv(inner, 1<<across)), Across: int32(across), Along: int32(along)}
}

func (p Lines) grid() grid {
	const largestValue = 16 // a float64 with its place
	return grid{intmath.CeilDiv(p.Outer*p.Parts.Value, blockThreads>>(p.Across+p.Along)) * p.ColumnBlocks.Value, blockThreads, blockThreads * largestValue}
}

func (b *builder) alongAxis(name string, axis int, op int32) {
	shape := b.Operands[0].Shape
	p := linesOf(shape[:axis].Size(), shape[axis], shape[axis+1:].Size())
	p.Out, p.In, p.Op = result, operand(0), op
	launch(b, "lines", named(name, b.dtype()), p.grid(), p)
}

func (b *builder) softmax(p ir.Softmax) {
	last := ir.Exp
	if p.Log {
		last = ir.Log
	}
	b.alongAxis("softmax", p.Axis, opcode(last))
}

// reduce folds a tensor into one of a smaller shape, one run of axes at a time. A long run takes
// several passes, which fills the GPU and keeps rounding errors small.
func (b *builder) reduce(fold ir.Binary, out Ref, outShape ir.Shape, in Ref, inShape ir.Shape) {
	const leastRun, longestRun = 16, 256 // that a thread folds, if a line is cut
	list, inner := loops(inShape, broadcastStrides(outShape, len(inShape))), 1
	var passes []Lines
	for i, l := range list {
		if l.strides[0] != 0 {
			inner *= l.count
			continue
		}
		for length := l.count; length > 1; {
			p := linesOf(steps(list[i+1:]), length, inner)
			if run := intmath.CeilDiv(length, 1<<p.Along); run > 2*leastRun {
				p.Span = min(max(run/intmath.CeilDiv(8*b.Processors, p.grid().blocks), leastRun), longestRun) << p.Along
				p.Parts = by(intmath.CeilDiv(length, p.Span))
			}
			passes = append(passes, p)
			length = p.Parts.Value
		}
	}
	if passes == nil {
		b.copy(out, in, outShape.Size()*b.dtype().Size())
	}
	for i, p := range passes {
		p.In, p.Out, p.Op = in, out, opcode(fold)
		if i+1 < len(passes) {
			p.Out = b.scratch(p.Outer * p.Parts.Value * p.Inner * b.dtype().Size())
		}
		launch(b, "lines", named("reduce", b.dtype()), p.grid(), p)
		in = p.Out
	}
}
