// Package model builds ONNX graphs as expressions, and writes them in ONNX's file format.
package model

import (
	"slices"

	"github.com/eddy/eddy/internal/onnx/format"
	"github.com/eddy/eddy/ir"
)

// Value is a tensor in an ONNX graph: the result of an operator, a constant or an input.
type Value struct {
	Op     string   // "" for a constant or an input
	Inputs []*Value // nil stands for an optional one that is left out
	Name   string   // the name to give it in the file, if that is not taken; may be empty

	attributes []attribute
	isSecond   bool // the value is its operator's second result, and the first is not used
	constant   *constant
}

type attribute struct {
	name  string
	value any
}

type constant struct {
	element format.Element
	shape   ir.Shape
	data    []byte
}

// ElementType is ONNX's number for an element type.
func ElementType(d ir.DType) int { return int(format.ElementOf(d)) }

// Int8Zero is the zero point that makes QuantizeLinear give int8.
func Int8Zero() *Value { return &Value{constant: &constant{format.Int8, nil, []byte{0}}} }

// Constant refers to t's memory until the graph is encoded.
func Constant(t ir.Tensor) *Value {
	return &Value{constant: &constant{format.ElementOf(t.DType), t.Shape, t.Data}}
}

// Scalar is a constant of rank 0.
func Scalar(dtype ir.DType, x float64) *Value {
	return Constant(ir.TensorOf(ir.Type{DType: dtype}, x))
}

// Ints is a constant vector of int64.
func Ints(values ...int) *Value {
	return Constant(ir.Tensor{Type: ir.Type{DType: ir.Int64, Shape: ir.Shape{len(values)}}, Data: ir.Reinterpret[byte](format.Int64s(values))})
}

// Do applies an operator to v and further inputs.
func (v *Value) Do(op string, rest ...*Value) *Value {
	return &Value{Op: op, Inputs: append([]*Value{v}, rest...)}
}

// With gives the operator that was just applied an attribute: an int, a []int, a float64 or a string.
func (v *Value) With(name string, value any) *Value {
	v.attributes = append(v.attributes, attribute{name, value})
	return v
}

// Second makes v the second result of the operator that was just applied.
func (v *Value) Second() *Value {
	v.isSecond = true
	return v
}

// Cast converts v's elements. A constant of int64, such as a list of positions, stays a constant.
func (v *Value) Cast(to ir.DType) *Value {
	if integers, isConstant := v.Tensor(); isConstant && integers.DType == ir.Int64 && to.IsFloat() {
		return Constant(ir.TensorOf(ir.Type{DType: to, Shape: integers.Shape}, integers.Values()...))
	}
	return v.Do("Cast").With("to", ElementType(to))
}

// Transpose makes axis order[i] of v axis i of the result.
func (v *Value) Transpose(order ...int) *Value { return v.Do("Transpose").With("perm", order) }

// Gather replaces an axis of v with the axes of index.
func (v *Value) Gather(axis int, index *Value) *Value {
	return v.Do("Gather", index).With("axis", axis)
}

// Unsqueeze adds an axis of length 1. A constant stays one.
func (v *Value) Unsqueeze(axis int) *Value {
	if v.constant != nil {
		return v.Reshape(slices.Insert(slices.Clone(v.constant.shape), axis, 1)...)
	}
	return v.Do("Unsqueeze", Ints(axis))
}

// Reshape gives v a fixed shape, in which one length may be -1. A constant stays one.
func (v *Value) Reshape(shape ...int) *Value {
	if v.constant == nil {
		return v.Do("Reshape", Ints(shape...))
	}
	if i := slices.Index(shape, -1); i >= 0 {
		others := ir.Shape(shape).With(i, 1)
		shape = others.With(i, v.constant.shape.Size()/max(others.Size(), 1))
	}
	return &Value{Name: v.Name, constant: &constant{v.constant.element, shape, v.constant.data}}
}

// Concat joins values along an axis.
func Concat(axis int, parts ...*Value) *Value {
	if len(parts) == 1 {
		return parts[0]
	}
	return parts[0].Do("Concat", parts[1:]...).With("axis", axis)
}

// Walk visits v and all under it that is not yet seen, inputs first.
func (v *Value) Walk(seen map[*Value]bool, visit func(*Value)) {
	if v == nil || seen[v] {
		return
	}
	seen[v] = true
	for _, input := range v.Inputs {
		input.Walk(seen, visit)
	}
	visit(v)
}
