package nn

import (
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

// Size is a length: an int, or a [Value] that holds an integer scalar, such as x.Size(0) or x.Size(2).Mul(8).
// Where a list is taken, a []Value or a []int stands for several, as in x.Reshape(x.Shape()[:2], heads, -1).
type Size = any

// Size is the length of an axis, whatever is fed: an int64 scalar. Arithmetic on sizes is done once for each
// shape that is fed, and not in each run.
func (v Value) Size(axis int) Value { return v.Length(axis) }

// Shape is the [Value.Size] of each axis.
func (v Value) Shape() []Value {
	sizes := make([]Value, len(v.BuiltShape()))
	for axis := range sizes {
		sizes[axis] = v.Size(axis)
	}
	return sizes
}

// BuiltShape is the shape that v has for the inputs' example shapes. Use it for lengths that never change, such as
// the channels that size a parameter. A model that takes a batch or an image size from it serves that size alone.
//
// If v has an error, this has as many axes as a tensor can, each of length 1, so that indexing it does not panic.
func (v Value) BuiltShape() []int {
	if v.node == nil {
		return slices.Repeat([]int{1}, ir.MaxRank)
	}
	if e := v.graph().Expr(v.node); e.Err == nil { // Gorgonia's own shapes can lack axes of length 1.
		return slices.Clone(e.Type.Shape)
	}
	return slices.Clone(v.node.Shape())
}

// Reshape is [nodes.Reshape]. One length may be -1.
func (v Value) Reshape(shape ...Size) Value {
	shape = flattened(shape)
	fixed := make([]int, len(shape))
	for i, size := range shape {
		var isFixed bool
		fixed[i], isFixed = size.(int)
		if !isFixed {
			return v.ReshapeTo(v.sizeVector(shape))
		}
	}
	return v.try(nodes.Reshape(v.node, fixed...))
}

// Expand repeats v's axes of length 1, and adds axes in front, to give it a shape. It is [nodes.Full].
func (v Value) Expand(shape ...Size) Value { return v.Full(v.sizeValues(shape)...) }

// NewFull is a tensor of v's element type, in v's graph, that holds one number everywhere.
func (v Value) NewFull(number float64, shape ...Size) Value {
	return v.operand(number).Expand(shape...)
}

// Narrow is [nodes.Narrow].
func (v Value) Narrow(axis int, start, length Size) Value {
	return v.try(nodes.Narrow(v.node, axis, v.sizeValue(start).node, v.sizeValue(length).node))
}

// Arange is [nodes.Arange] on int64. At least one of its arguments must be a [Value], whose graph it joins.
func Arange(start, stop, step Size) Value {
	for _, size := range []Size{stop, start, step} {
		if v, isValue := size.(Value); isValue {
			return v.try(nodes.Arange(v.sizeValue(start).node, v.sizeValue(stop).node, v.sizeValue(step).node))
		}
	}
	return Value{}.Fail(errors.New("arange: no argument is a Value, so it has no graph; for fixed numbers use Value.Const"))
}

// flattened replaces each list among the sizes by its elements.
func flattened(sizes []Size) (flat []Size) {
	for _, size := range sizes {
		switch list := size.(type) {
		case []Value:
			flat = appendSizes(flat, list)
		case []int:
			flat = appendSizes(flat, list)
		case tensor.Shape:
			flat = appendSizes(flat, list)
		default:
			flat = append(flat, size)
		}
	}
	return flat
}

func appendSizes[T any](sizes []Size, list []T) []Size {
	for _, size := range list {
		sizes = append(sizes, size)
	}
	return sizes
}

// sizeValue returns a size as an int64 scalar in v's graph.
func (v Value) sizeValue(size Size) Value {
	switch size := size.(type) {
	case int:
		return v.try(graph.Build(func([]*graph.Expr) *graph.Expr { return constant(ir.Int64, []float64{float64(size)}, nil) }, v.node))
	case *graph.Node:
		return v.sizeValue(Of(size))
	case Value:
		if size.isFloat() || len(size.BuiltShape()) > 0 {
			return size.Fail(fmt.Errorf("a size must be an integer scalar, but is %v", size))
		}
		return size.Cast(tensor.Int64)
	}
	return v.Fail(fmt.Errorf("a size must be an int or a Value, but is a %T", size))
}

func (v Value) sizeValues(sizes []Size) (values []Value) {
	for _, size := range flattened(sizes) {
		values = append(values, v.sizeValue(size))
	}
	return values
}

func (v Value) sizeVector(sizes []Size) Value { return Stack(0, v.sizeValues(sizes)...) }
