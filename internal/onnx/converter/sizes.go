package converter

import (
	"fmt"
	"slices"

	"github.com/eddy/eddy/internal/geometry"
	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// fix makes lengths constant, and with them the inputs' axes on which they depend.
func (c *call) fix(lengths ...*length) {
	for _, l := range lengths {
		if !l.free {
			continue
		}
		l.free = false
		switch {
		case l.root == nil:
			c.fix(l.from...)
		case l.root.Axis == elements:
			c.err = fmt.Errorf("it needs the value of %q while the model is made, so that cannot be an input", l.root.Input)
		default:
			c.Fixed[*l.root] = true
		}
	}
}

// content is a stand-in length that depends on all that the result's elements do. Fixing it makes those constant.
func (c *call) content() *length {
	if c.Op == (op.ShapeOf{}) && c.Args != nil {
		return dependent(0, c.Args[0].lengths...)
	}
	var from []*length
	for _, operand := range c.Operands {
		from = append(append(from, operand.content), operand.lengths...)
	}
	for i := range c.Read {
		from = append(from, c.Args[i].content)
	}
	return dependent(0, from...)
}

// maxSizes is the longest vector that is taken for a shape.
const maxSizes = 32

// sizes gives the elements of a small integer vector as symbolic lengths. It traces them through the slicing,
// joining and arithmetic of shapes, so that a batch size taken from ShapeOf is still known to be the batch size.
func (c *call) sizes() (sizes []*length) {
	if c.Args == nil || len(c.out) > 1 || anyFree(c.out...) || !holdsSizes(c.Result) {
		return nil
	}
	if c.Op == (op.ShapeOf{}) {
		return c.Args[0].lengths
	}
	if slices.ContainsFunc(c.Operands, func(t *Tensor) bool { return len(t.sizes) == 0 }) {
		return nil
	}
	switch p := c.Primitive.(type) {
	case ir.Literal:
		return constantSizes(ir.Tensor{Type: c.Result, Data: p.Data})
	case ir.Reshape, ir.Cast:
		return c.x.sizes
	case ir.Concat:
		for _, part := range c.Operands {
			sizes = append(sizes, part.sizes...)
		}
	case ir.Crop:
		if _, isNarrow := c.Op.(op.Narrow); isNarrow && c.sizesIn(1)[0].free {
			return nil
		}
		for i := range c.out[0].n {
			sizes = append(sizes, c.x.sizes[p.Start[0]+i*p.Step[0]])
		}
	case ir.Binary:
		for i := range c.Result.Shape.Size() {
			a, b := c.x.sizes[i%len(c.x.sizes)], c.Operands[1].sizes[i%len(c.Operands[1].sizes)]
			if arithmetic[p] == nil || p == ir.Div && b.n == 0 {
				return nil
			}
			sizes = append(sizes, arithmetic[p](a, b))
		}
	}
	return sizes
}

var arithmetic = map[ir.Binary]func(a, b *length) *length{
	ir.Add: (*length).Plus, ir.Sub: (*length).Minus, ir.Mul: (*length).Times, ir.Div: (*length).Over,
	ir.Max: (*length).Max, ir.Min: (*length).Min,
}

func holdsSizes(t ir.Type) bool {
	return (t.DType == ir.Int32 || t.DType == ir.Int64) && len(t.Shape) <= 1 && t.Shape.Size() <= maxSizes
}

func constantSizes(t ir.Tensor) (sizes []*length) {
	if holdsSizes(t.Type) {
		numbers := make([]int, t.Shape.Size())
		ir.Read(numbers, t) // The largest int64, which ends many slices, would overflow on its way back from float64.
		for _, n := range numbers {
			sizes = append(sizes, fixed(n))
		}
	}
	return sizes
}

// sizesIn gives the integers that the op read from an argument.
func (c *call) sizesIn(arg int) []*length {
	t := c.Args[arg]
	c.fix(t.lengths...)
	if t.sizes != nil {
		return slices.Clone(t.sizes)
	}
	sizes := make([]*length, len(c.Read[arg]))
	for i, n := range c.Read[arg] {
		sizes[i] = dependent(int(n), t.content)
		sizes[i].value = t.int64s().Gather(0, model.Ints(i))
	}
	return sizes
}

func (t *Tensor) int64s() *model.Value { return t.value.Cast(ir.Int64).Reshape(-1) }

// hasRunTimeShape reports whether a shape is known only when the model runs, so that any length in it may be -1.
func (c *call) hasRunTimeShape() bool {
	_, reshapes := c.Op.(op.Reshape)
	return reshapes && len(c.Args) > 1 && c.Args[1].sizes == nil && c.Args[1].content.free
}

// shapeIn is [call.sizesIn] for an argument that holds a shape, which may be a scalar's.
func (c *call) shapeIn(arg int) []*length {
	if len(c.Args[arg].Shape) == 0 && c.Read[arg][0] == 0 {
		return []*length{}
	}
	return c.sizesIn(arg)
}

// sizeFrom is the height (side 0) or the width that an op's arguments after the first give.
func (c *call) sizeFrom(source op.SizeSource, layout ir.Layout, side int) *length {
	switch source {
	case op.FromShape:
		return c.sizesIn(1)[imageAxes(layout)[side]]
	case op.FromPair:
		return c.sizesIn(1)[side]
	}
	return c.sizesIn(1 + side)[0]
}

// literal is a constant, unless it is a shape or a count of free lengths, which the model must compute.
func (c *call) literal(p ir.Literal) *model.Value {
	switch o := c.Op.(type) {
	case op.ShapeOf:
		if c.Args != nil && anyFree(c.Args[0].lengths...) {
			return vector(c.Args[0].lengths...).Cast(ir.Int32)
		}
	case op.Arange:
		if c.Args != nil && c.out[0].free {
			return c.arange()
		}
	case op.Count:
		if c.Args == nil {
			break
		}
		counted, _ := geometry.Split(c.shapeIn(0), o.Axes)
		if anyFree(counted...) {
			return product(counted).as(o.DType).Reshape()
		}
	}
	return model.Constant(ir.Tensor{Type: c.Result, Data: p.Data})
}
