package nodes

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// The operators that are made of others must follow the shapes that are fed, so they never take a length from
// an expression's built type. They compute with the expressions here instead: int64 vectors, which hold one length
// or several. Those are evaluated once for each plan, and an export traces them back to the inputs' axes.

// Length is the length of one of x's axes at run time, as an int64 scalar.
func Length(x *Node, axis int) (*Node, error) {
	return alongAxis("length", x, axis, func(x *expr, axis int) *expr { return lengthOf(x, axis).Reshape() })
}

// alongAxis adds a formula of one node and one of its axes, which the formula gets counted from the front.
func alongAxis(name string, x *Node, axis int, formula func(x *expr, axis int) *expr) (*Node, error) {
	return build1(x, func(x *expr) *expr {
		axis, err := op.Axis(axis, rank(x))
		if err != nil {
			return graph.Failed("%s: %w", name, err)
		}
		return formula(x, axis)
	})
}

func rank(x *expr) int { return len(x.Type.Shape) }

// fixedLengths is a constant vector.
func fixedLengths(lengths ...int) *expr {
	vector := ir.NewTensor(ir.Type{DType: ir.Int64, Shape: ir.Shape{len(lengths)}})
	for i, n := range lengths {
		ir.Reinterpret[int64](vector.Data)[i] = int64(n)
	}
	return graph.Constant(vector)
}

// lengthsOf lists the lengths of x's axes from first up to end. It is nil if there are none.
func lengthsOf(x *expr, first, end int) *expr {
	if first >= end && x.Err == nil {
		return nil
	}
	return x.Shape().Apply(op.Slice{Start: first, End: end, Step: 1}).Cast(ir.Int64)
}

// lengthOf is the length of one axis, counted from the front.
func lengthOf(x *expr, axis int) *expr { return lengthsOf(x, axis, axis+1) }

// listOf joins lengths into one vector, and skips any that are nil. It is nil if all are.
func listOf(lengths ...*expr) *expr {
	lengths = slices.DeleteFunc(slices.Clone(lengths), func(e *expr) bool { return e == nil })
	if len(lengths) == 0 {
		return nil
	}
	return joined(0, lengths...)
}

// reshapedTo gives x the listed lengths.
func reshapedTo(x *expr, lengths ...*expr) *expr { return x.Apply(op.Reshape{}, listOf(lengths...)) }

// regrouped replaces x's axes from first up to end with axes of the listed lengths.
func regrouped(x *expr, first, end int, lengths ...*expr) *expr {
	return reshapedTo(x, lengthsOf(x, 0, first), listOf(lengths...), lengthsOf(x, end, rank(x)))
}

// merged joins x's axes from first up to end into one, which has length 1 if there are none.
func merged(x *expr, first, end int) *expr {
	switch end - first {
	case 0:
		return unsqueezed(x, first)
	case 1:
		return x
	}
	product := lengthOf(x, first)
	for axis := first + 1; axis < end; axis++ {
		product = product.Mul(lengthOf(x, axis))
	}
	return regrouped(x, first, end, product)
}

// required is x, but is an error unless two lists of lengths are equal. The message takes got, and then want.
func required(x, got, want *expr, name, message string) *expr {
	return x.Apply(op.Require{Label: name, Message: message}, got, want)
}

// roundedDown is the largest multiple of a factor that does not exceed a length.
func roundedDown(length *expr, factor int) *expr {
	return length.Div(fixedLengths(factor)).Mul(fixedLengths(factor))
}

// countTo is the int64 vector from 0 up to a length.
func countTo(length *expr) *expr { return countBetween(fixedLengths(0), length, 1) }

// countBetween is the int64 vector from start up to, and without, stop.
func countBetween(start, stop *expr, step int) *expr {
	return graph.NewExpr(op.Arange{DType: ir.Int64}, start, stop, fixedLengths(step))
}

func joined(axis int, parts ...*expr) *expr {
	if len(parts) == 1 {
		return parts[0]
	}
	return graph.NewExpr(op.Concat{Axis: axis}, parts...)
}

func transposed(x *expr, order ...int) *expr { return x.Apply(op.Transpose{Order: order}) }
func unsqueezed(x *expr, axes ...int) *expr  { return x.Apply(op.Unsqueeze{Axes: axes}) }
func squeezed(x *expr, axes ...int) *expr    { return x.Apply(op.Squeeze{Axes: axes}) }

// selected takes the slices of x along an axis that a vector of places lists.
func selected(x *expr, axis int, places *expr) *expr {
	if x.Err != nil {
		return x
	}
	return x.Apply(op.Gather{Axis: axis}, onAxis(places, axis, rank(x)))
}

// scattered is the transpose of [selected]: it adds x's slices into their places along an axis of that length.
func scattered(x *expr, axis int, places, length *expr) *expr {
	if x.Err != nil {
		return x
	}
	shape := listOf(lengthsOf(x, 0, axis), length, lengthsOf(x, axis+1, rank(x)))
	return x.Apply(op.Adjoint{Of: op.Gather{Axis: axis}}, onAxis(places, axis, rank(x)), shape)
}

// onAxis lays a vector along one axis of a tensor of that rank.
func onAxis(vector *expr, axis, rank int) *expr {
	var others []int
	for other := range rank {
		if other != axis {
			others = append(others, other)
		}
	}
	return unsqueezed(vector, others...)
}

func init() { graph.Register(passing[op.Require]) }
