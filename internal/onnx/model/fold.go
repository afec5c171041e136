package model

import (
	"errors"
	"slices"

	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/internal/geometry"
	"github.com/eddy/eddy/ir"
)

var arithmetic = map[string]ir.Binary{"Add": ir.Add, "Sub": ir.Sub, "Mul": ir.Mul, "Div": ir.Div}

// Tensor returns the elements of a constant. It reports false for any other value, and for int8, which eddy lacks.
func (v *Value) Tensor() (t ir.Tensor, isConstant bool) {
	if v == nil || v.constant == nil {
		return t, false
	}
	for _, dtype := range []ir.DType{ir.Float32, ir.Float64, ir.Int32, ir.Int64, ir.Uint8, ir.Bool} {
		if ElementType(dtype) == int(v.constant.element) {
			return ir.Tensor{Type: ir.Type{DType: dtype, Shape: v.constant.shape}, Data: v.constant.data}, true
		}
	}
	return t, false
}

// Fold makes v a constant if it is arithmetic or movement on constants of float32, as a lowering leaves
// when one of its operands is a constant. Some importers and compilers fail on such an operator.
func (v *Value) Fold() {
	var operands []ir.Tensor
	for _, input := range v.Inputs {
		t, isConstant := input.Tensor()
		if !isConstant {
			return
		}
		operands = append(operands, t)
	}
	if len(operands) == 0 || operands[0].DType != ir.Float32 {
		return
	}
	// If the evaluation fails, the operator stays for the runtime.
	if result, err := v.evaluate(operands); err == nil {
		*v = *Constant(result)
	}
}

func (v *Value) evaluate(operands []ir.Tensor) (ir.Tensor, error) {
	x := operands[0]
	switch v.Op {
	case "Add", "Sub", "Mul", "Div":
		shape := geometry.Broadcast(x.Shape, operands[1].Shape, func(n int) bool { return n == 1 }, func(a, _ int) int { return a })
		return cpu.Evaluate(arithmetic[v.Op], x.Shaped(shape), operands...)
	case "Clip":
		raised, err := cpu.Evaluate(ir.Max, x.Type, x, operands[1])
		if err != nil {
			return x, err
		}
		return cpu.Evaluate(ir.Min, x.Type, raised, operands[2])
	case "Transpose":
		order := v.attributes[0].value.([]int)
		return cpu.Evaluate(ir.Transpose{Order: order}, x.Shaped(ir.Permute(x.Shape, order)), x)
	case "Concat":
		axis, length := v.attributes[0].value.(int), 0
		for _, part := range operands {
			length += part.Shape[axis]
		}
		return cpu.Evaluate(ir.Concat{Axis: axis}, x.Shaped(x.Shape.With(axis, length)), operands...)
	case "Reshape":
		var shape ir.Shape
		for _, n := range operands[1].Values() {
			shape = append(shape, int(n))
		}
		if !slices.Contains(shape, 0) { // A 0 would keep that length.
			reshaped, _ := v.Inputs[0].Reshape(shape...).Tensor()
			return reshaped, nil
		}
	case "Slice":
		if len(operands) == 4 && operands[1].Shape.Size() == 1 { // It has one axis, and no step.
			start, end, axis := int(operands[1].Values()[0]), int(operands[2].Values()[0]), int(operands[3].Values()[0])
			crop := ir.Crop{Start: make([]int, len(x.Shape)), Step: slices.Repeat([]int{1}, len(x.Shape))}
			crop.Start[axis] = start
			return cpu.Evaluate(crop, x.Shaped(x.Shape.With(axis, end-start)), x)
		}
	}
	return x, errors.ErrUnsupported
}
