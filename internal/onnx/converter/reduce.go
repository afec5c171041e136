package converter

import (
	"math"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
)

func (c *call) reduce(p ir.Reduce) *model.Value {
	var axes []int
	extra := len(c.x.Shape) - len(c.out)
	for axis, l := range c.x.lengths {
		if !l.is(1) && (axis < extra || c.out[axis-extra].is(1)) {
			axes = append(axes, axis)
		}
	}
	y := c.x.value
	switch {
	case axes == nil:
	case p.Fold == ir.Add:
		y = y.Do("ReduceSum", model.Ints(axes...))
	default:
		y = c.extreme(p.Fold, axes...)
		if !c.Finite { // ONNX does not say what a NaN gives.
			y = hasNaN(c.x.value, axes...).Do("Where", c.x.scalar(math.NaN()), y)
		}
	}
	if extra != 0 {
		return reshape(y, c.out...)
	}
	return y
}

// extreme is the operand's maximum or minimum along some axes.
func (c *call) extreme(fold ir.Binary, axes ...int) *model.Value {
	x := c.x.value
	y := x.Do("Reduce"+binaryOperators[fold]).With("axes", axes)
	if !c.losesNaN() {
		return y
	}
	// Such a target starts from the most extreme finite number, and so also loses the infinity of a line that has nothing else.
	infinity := c.x.scalar(math.Inf(-1))
	isOther := x.Do("Greater", infinity)
	if fold == ir.Min {
		infinity = c.x.scalar(math.Inf(1))
		isOther = infinity.Do("Greater", x)
	}
	hasOther := isOther.Cast(ir.Float32).Do("ReduceMax").With("axes", axes).Do("Greater", model.Scalar(ir.Float32, 0))
	return hasOther.Do("Where", y, infinity)
}

func hasNaN(x *model.Value, axes ...int) *model.Value {
	return model.Scalar(ir.Float32, 1).Do("Greater", isNumber(x).Cast(ir.Float32).Do("ReduceMin").With("axes", axes))
}

// argMax is the int64 place of the first NaN, or else of the first maximum. The axis stays.
func (c *call) argMax(x *model.Value, axis int) *model.Value {
	place := x.Do("ArgMax").With("axis", axis)
	if c.Finite {
		return place
	}
	return hasNaN(x, axis).Do("Where", isNumber(x).Cast(ir.Float32).Do("ArgMin").With("axis", axis), place)
}

func (c *call) softmax(p ir.Softmax) *model.Value {
	x, operator := c.x.value, "Softmax"
	if p.Log {
		operator = "LogSoftmax"
	}
	y := x.Do(operator).With("axis", p.Axis)
	if c.losesNaN() { // A line is all NaN if it has a NaN, or if its maximum is infinite.
		shifted := x.Do("Sub", c.extreme(ir.Max, p.Axis))
		return hasNaN(shifted, p.Axis).Do("Where", c.x.scalar(math.NaN()), y)
	}
	return y
}

func (c *call) matMul(p ir.MatMul) *model.Value {
	var factors [2]*model.Value
	for i, operand := range c.Operands {
		factors[i] = operand.value
		if p.Transpose[i] {
			rank := len(operand.Shape)
			factors[i] = operand.value.Transpose(append(upTo(rank-2), rank-1, rank-2)...)
		}
	}
	return factors[0].Do("MatMul", factors[1])
}
