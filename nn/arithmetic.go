package nn

import (
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

// Operand is what arithmetic takes. A number gets the element type of the other operand, which must be able
// to hold it. An integer scalar, such as a [Value.Size], is converted if the other operand holds floats.
type Operand interface {
	Value | *graph.Node | float64 | float32 | int
}

// operand returns x as a value. A number gets v's element type.
func (v Value) operand[T Operand](x T) Value {
	var number float64
	switch x := any(x).(type) {
	case Value:
		return x
	case *graph.Node:
		return Of(x)
	case float64:
		number = x
	case float32:
		number = float64(x)
	case int:
		number = float64(x)
	}
	return v.Const([]float64{number})
}

func constant(dtype ir.DType, numbers []float64, shape ir.Shape) *graph.Expr {
	if shape.Check() != nil || shape.Size() != len(numbers) {
		return graph.Failed("constant: %d numbers do not fill the shape %v", len(numbers), shape)
	}
	for _, number := range numbers {
		if !dtype.Holds(number) {
			return graph.Failed("%v is no %v", number, dtype)
		}
	}
	return graph.Constant(ir.TensorOf(ir.Type{DType: dtype, Shape: append(ir.Shape(nil), shape...)}, numbers...))
}

func (v Value) isFloat() bool { return v.Dtype() == tensor.Float32 || v.Dtype() == tensor.Float64 }

// promoted converts v to the other's element type, if v is an integer scalar and the other holds floats.
func (v Value) promoted(other Value) Value {
	if len(v.BuiltShape()) == 0 && !v.isFloat() && other.isFloat() && other.Err() == nil {
		return v.Cast(other.Dtype())
	}
	return v
}

func (v Value) binary(build func(a, b *graph.Node) (*graph.Node, error), a, b Value) Value {
	return v.try(build(a.promoted(b).node, b.promoted(a).node))
}

// Add is [nodes.Add]: v + x.
func (v Value) Add[T Operand](x T) Value { return v.binary(nodes.Add, v, v.operand(x)) }

// Sub is [nodes.Sub]: v - x.
func (v Value) Sub[T Operand](x T) Value { return v.binary(nodes.Sub, v, v.operand(x)) }

// RSub is [nodes.Sub] in reverse: x - v.
func (v Value) RSub[T Operand](x T) Value { return v.binary(nodes.Sub, v.operand(x), v) }

// Mul is [nodes.Mul]: v * x.
func (v Value) Mul[T Operand](x T) Value { return v.binary(nodes.Mul, v, v.operand(x)) }

// Div is [nodes.Div]: v / x.
func (v Value) Div[T Operand](x T) Value { return v.binary(nodes.Div, v, v.operand(x)) }

// RDiv is [nodes.Div] in reverse: x / v.
func (v Value) RDiv[T Operand](x T) Value { return v.binary(nodes.Div, v.operand(x), v) }

// Pow is [nodes.Pow]: v to the power x.
func (v Value) Pow[T Operand](x T) Value { return v.binary(nodes.Pow, v, v.operand(x)) }

// Maximum is [nodes.Maximum].
func (v Value) Maximum[T Operand](x T) Value { return v.binary(nodes.Maximum, v, v.operand(x)) }

// Minimum is [nodes.Minimum].
func (v Value) Minimum[T Operand](x T) Value { return v.binary(nodes.Minimum, v, v.operand(x)) }

// Equal is [nodes.Equal]: v == x.
func (v Value) Equal[T Operand](x T) Value { return v.binary(nodes.Equal, v, v.operand(x)) }

// Greater is [nodes.Greater]: v > x.
func (v Value) Greater[T Operand](x T) Value { return v.binary(nodes.Greater, v, v.operand(x)) }

// Less is [nodes.Greater] in reverse: v < x.
func (v Value) Less[T Operand](x T) Value { return v.binary(nodes.Greater, v.operand(x), v) }

// AtLeast is [nodes.AtLeast]: v >= x.
func (v Value) AtLeast[T Operand](x T) Value { return v.binary(nodes.AtLeast, v, v.operand(x)) }

// AtMost is [nodes.AtLeast] in reverse: v <= x.
func (v Value) AtMost[T Operand](x T) Value { return v.binary(nodes.AtLeast, v.operand(x), v) }

// Where is [nodes.Where]: v where the condition is true or not 0, and the other operand elsewhere.
func (v Value) Where[T Operand](condition Value, other T) Value {
	return v.try(nodes.Where(condition.node, v.node, v.operand(other).node))
}
