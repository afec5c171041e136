package converter

import (
	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// filter has the model work out an interpolation's taps along a free axis, by the formulas of docs/operators.md.
func (c *call) filter(o op.Interpolate, side int) taps {
	in, out := c.x.lengths[2+side], c.out[2+side]
	dtype := c.x.DType
	if o.Method <= op.NearestExact {
		dtype = ir.Float32
	}
	number := func(x float64) *model.Value { return model.Scalar(dtype, x) }
	ratio := in.as(dtype).Do("Div", out.as(dtype))
	if o.AlignCorners {
		ratio = in.shifted(-1).as(dtype).Do("Div", out.shifted(-1).Max(fixed(1)).as(dtype))
	} else if o.ExactScale && c.isScaled(o) {
		scale, _ := c.scale(o, side)
		ratio = in.vector().Do("Equal", out.vector()).Do("Where", number(1), number(1).Do("Div", scale.Cast(dtype)))
	}
	outputs, half, last := out.indices().Cast(dtype), number(0.5), in.shifted(-1).vector()
	position, centre := outputs.Do("Mul", ratio), outputs.Do("Add", half).Do("Mul", ratio)
	nearest := func(position *model.Value) taps { return taps{index: position.Cast(ir.Int64).Do("Min", last)} }
	switch {
	case o.Method == op.NearestExact:
		return nearest(centre)
	case o.Method == op.Nearest && o.AlignCorners: // Adding a half in float32 would round once more.
		whole := position.Do("Floor")
		return nearest(whole.Do("Add", position.Do("Sub", whole).Do("GreaterOrEqual", half).Cast(dtype)))
	case o.Method == op.Nearest:
		return nearest(position)
	case o.Centred():
		position = centre.Do("Sub", half)
	}

	stretch, reach := number(1), number(1)
	if o.Method == op.Bicubic {
		reach = number(2)
	}
	if o.Antialias {
		stretch = ratio.Do("Max", stretch)
		reach = reach.Do("Mul", stretch).Do("Ceil")
	}
	position = position.Unsqueeze(1)
	reach = reach.Reshape()
	cells := position.Do("Floor").Do("Add", number(1).Do("Sub", reach).Do("Range", reach.Do("Add", number(1)), number(1)))
	index := cells.Cast(ir.Int64).Do("Max", model.Ints(0)).Do("Min", last)
	weight := kernel(o, cells.Do("Sub", position).Do("Abs").Do("Div", stretch), number)
	if o.Antialias {
		weight = weight.Do("Mul", index.Cast(dtype).Do("Equal", cells).Cast(dtype))
		weight = weight.Do("Div", weight.Do("ReduceSum", model.Ints(1)))
	}
	return taps{weight.Do("Equal", number(0)).Do("Where", in.vector(), index), weight, true}
}

// kernel is the triangle, or the cubic of Keys, at a distance.
func kernel(o op.Interpolate, d *model.Value, number func(float64) *model.Value) *model.Value {
	if o.Method == op.Bilinear {
		return number(1).Do("Sub", d).Do("Relu")
	}
	a := -0.75
	if o.Antialias {
		a = -0.5
	}
	near := d.Do("Mul", number(a+2)).Do("Sub", number(a+3)).Do("Mul", d).Do("Mul", d).Do("Add", number(1))
	left := number(2).Do("Sub", d).Do("Relu")
	far := d.Do("Sub", number(1)).Do("Mul", left).Do("Mul", left).Do("Mul", number(a))
	return d.Do("Greater", number(1)).Do("Where", far, near)
}
