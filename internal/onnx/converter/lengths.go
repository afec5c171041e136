package converter

import (
	"slices"

	"github.com/eddy/eddy/internal/geometry"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// lengths gives the result's symbolic shape. The op has checked its arguments and worked out the numbers;
// the rules here add which lengths are free, and what they depend on. An op without a rule fixes all its arguments' lengths.
func (c *call) lengths() []*length {
	if out := c.lengthsByOp(); out != nil {
		return out
	}
	for i := range c.Read {
		c.fix(c.Args[i].content)
	}
	if out := c.lengthsByPrimitive(); out != nil {
		return out
	}
	for _, arg := range c.Args {
		c.fix(arg.lengths...)
	}
	return c.out
}

// lengthsByOp serves the ops whose attributes or sizes decide the result's shape.
func (c *call) lengthsByOp() []*length {
	switch o := c.Op.(type) {
	case op.ShapeOf, op.Count, op.Join:
		return c.out
	case op.StopGradient, op.Matching:
		return c.x.lengths
	case op.If:
		c.fix(c.Args[2].content)
		return c.x.lengths
	case op.Reshape:
		return c.reshaped(o)
	case op.Squeeze:
		removed, kept := geometry.Split(c.x.lengths, o.Axes)
		c.fix(removed...)
		return kept
	case op.Unsqueeze:
		return geometry.Insert(c.x.lengths, o.Axes, fixed(1))
	case op.Broadcast:
		return c.shapeIn(1)
	case op.Reduce:
		return c.changing(o.Axes, func(int) *length { return fixed(1) })
	case op.Slice:
		return c.changing([]int{o.Axis}, c.follow)
	case op.CropTo:
		return c.changing(o.Axes, c.like)
	case op.PadTo:
		return c.changing(o.Axes, c.like)
	case op.Pad:
		return c.changing(upTo(len(c.out))[len(c.out)-len(o.Margins):], c.grow)
	case op.PadEdges:
		return c.changing(imageAxes(o.Layout), c.grow)
	case op.Interpolate:
		return c.resized(o.Layout, func(side int, in *length) *length { return c.interpolated(o, side, in) })
	case op.Pool:
		return c.resized(o.Layout, func(side int, in *length) *length { return c.pooled(o, side, in) })
	case op.Pick:
		return c.Operands[1].lengths
	case op.Conv:
		c.fix(c.Operands[1].lengths...)
		c.fix(c.x.lengths[1])
		return []*length{c.x.lengths[0], c.out[1], c.follow(2), c.follow(3)}
	case op.Correlation:
		b := c.Operands[1].lengths
		c.fix(c.x.lengths[1], b[1])
		return []*length{c.agree(c.x.lengths[0], b[0]), c.out[1], c.grow(2), c.grow(3)}
	case op.GridSample:
		return c.sampledLengths(o)
	case op.WindowCorrelation:
		return c.windowCorrelationLengths()
	case op.Require:
		return c.required()
	case op.Narrow:
		return c.changing([]int{o.Axis}, func(int) *length { return c.sizesIn(2)[0] })
	case op.TopK:
		return c.changing([]int{o.Axis}, func(int) *length { return c.sizesIn(1)[0] })
	case op.Arange:
		return []*length{c.arangeLength()}
	case op.Adjoint:
		switch o.Of.(type) {
		case op.Gather, op.Narrow:
			return c.shapeIn(len(c.Args) - 1)
		}
	case op.Gather:
		return c.changing([]int{o.Axis}, func(axis int) *length { return c.Operands[1].lengths[axis] })
	}
	return nil
}

// lengthsByPrimitive serves the primitives whose operands decide the result's shape, whatever op they come from.
func (c *call) lengthsByPrimitive() []*length {
	switch p := c.Primitive.(type) {
	case ir.Unary, ir.Hard, ir.Cast, ir.Quantize, ir.Softmax, ir.After, ir.CumSum, ir.Put:
		return c.x.lengths
	case ir.Binary, ir.Gate:
		return c.broadcast(c.x.lengths, c.Operands[1].lengths)
	case ir.Transpose:
		return ir.Permute(c.x.lengths, p.Order)
	case ir.ArgMax:
		return c.changing([]int{p.Axis}, func(int) *length { return fixed(1) })
	case ir.Concat:
		for axis := range c.out {
			var all []*length
			for _, part := range c.Operands {
				all = append(all, part.lengths[axis])
			}
			if axis == p.Axis {
				c.out[axis] = dependent(c.out[axis].n, all...)
			} else {
				c.out[axis] = c.agree(all...)
			}
		}
		return c.out
	case ir.MatMul:
		batch, rows, depth := geometry.Matrices(c.x.lengths, p.Transpose[0])
		otherBatch, otherDepth, cols := geometry.Matrices(c.Operands[1].lengths, p.Transpose[1])
		c.agree(depth, otherDepth)
		return append(c.broadcast(batch, otherBatch), rows, cols)
	}
	return nil
}

// changing is the first operand's lengths, with new ones on the listed axes.
func (c *call) changing(axes []int, to func(axis int) *length) []*length {
	return geometry.Replace(c.x.lengths, axes, to)
}

// imageAxes is the positions of the height and the width.
func imageAxes(layout ir.Layout) []int {
	size := layout.Images(upTo(4)).Size()
	return size[:]
}

// resized is the first operand's lengths, with a new height (side 0) and width.
func (c *call) resized(layout ir.Layout, to func(side int, in *length) *length) []*length {
	axes := imageAxes(layout)
	return c.changing(axes, func(axis int) *length { return to(axis-axes[0], c.x.lengths[axis]) })
}

// like is a length of the shape that the second argument holds.
func (c *call) like(axis int) *length { return c.shapeIn(1)[axis] }

// follow is a length of the result that depends on the first operand's on that axis.
func (c *call) follow(axis int) *length { return dependent(c.Result.Shape[axis], c.x.lengths[axis]) }

// grow is a length of the result that differs from the first operand's on that axis by a constant.
func (c *call) grow(axis int) *length {
	return c.x.lengths[axis].shifted(c.Result.Shape[axis] - c.x.Shape[axis])
}

// agree is the length that several must share. If one is fixed, so are all.
func (c *call) agree(all ...*length) *length {
	if slices.ContainsFunc(all, func(l *length) bool { return !l.free }) {
		c.fix(all...)
	}
	largest := slices.MaxFunc(all, func(a, b *length) int { return a.n - b.n })
	if slices.ContainsFunc(all, func(l *length) bool { return !l.same(largest) }) {
		return dependent(largest.n, all...)
	}
	return largest
}

func (c *call) broadcast(a, b []*length) []*length {
	return geometry.Broadcast(a, b, func(l *length) bool { return l.is(1) }, func(a, b *length) *length { return c.agree(a, b) })
}

// reshaped is the shape after a reshape. For a length of -1 it first cancels the lengths that
// both shapes have, so that the features of a flattened batch do not depend on the batch's size.
func (c *call) reshaped(o op.Reshape) []*length {
	out := allFixed(o.Shape)
	if len(c.Args) > 1 {
		out = c.shapeIn(1)
	}
	if c.hasRunTimeShape() {
		for axis, l := range out {
			out[axis] = dependent(c.Result.Shape[axis], append(slices.Clone(c.x.lengths), l)...)
		}
		return out
	}
	inferred := slices.IndexFunc(out, func(l *length) bool { return l.n == -1 })
	if inferred < 0 {
		if !anyFree(out...) {
			c.fix(c.x.lengths...)
		}
		return out
	}
	c.fix(out[inferred])
	rest, divisor := slices.Clone(c.x.lengths), fixed(1)
	for _, l := range slices.Delete(slices.Clone(out), inferred, inferred+1) {
		if i := slices.Index(rest, l); i >= 0 {
			rest = slices.Delete(rest, i, i+1)
		} else {
			divisor = divisor.Times(l)
		}
	}
	out[inferred] = product(rest).Over(divisor)
	return out
}
