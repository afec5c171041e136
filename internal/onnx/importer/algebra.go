package importer

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/format"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/op"
)

// This file has short forms of the constructors that conversions use most. They fail the import where those return an error.

type node = *graph.Node

func graphOf(x node) *graph.Graph { return must(graph.Of(x)) }
func exprOf(x node) *graph.Expr   { return graphOf(x).Expr(x) }
func dtypeOf(x node) ir.DType     { return exprOf(x).Type.DType }
func rank(x node) int             { return len(shapeOf(x)) }
func axisOf(x node, axis int) int { return must(op.Axis(axis, rank(x))) }

// shapeOf is x's shape at the example inputs.
func shapeOf(x node) ir.Shape { return exprOf(x).Type.Shape }

func requireRank(x node, least, most int) {
	require(least <= rank(x) && rank(x) <= most, "a tensor of shape %v must have from %d to %d axes", shapeOf(x), least, most)
}

// constant adds a tensor to the graph of another node.
func constant(beside node, t ir.Tensor) node {
	return must(graphOf(beside).Materialise(graph.Constant(t)))[0]
}

// scalar is a constant with the element type of like.
func scalar(like node, number float64) node {
	return must(graphOf(like).Materialise(exprOf(like).Scalar(number)))[0]
}

// ints is a constant vector of int64.
func ints(beside node, list ...int) node {
	data := ir.Reinterpret[byte](format.Int64s(list))
	return constant(beside, ir.Tensor{Type: ir.Type{DType: ir.Int64, Shape: ir.Shape{len(list)}}, Data: data})
}

func cast(x node, to ir.DType) node {
	if dtypeOf(x) == to {
		return x
	}
	return must(nodes.Cast(x, values.Dtype(to)))
}

// asFloats applies a function that only takes floats. It computes on integers as float64, which is exact up to 2^53.
func asFloats(x node, f func(x node) node) node {
	if dtypeOf(x).IsFloat() {
		return f(x)
	}
	return cast(f(cast(x, ir.Float64)), dtypeOf(x))
}

func add(a, b node) node              { return must(nodes.Add(a, b)) }
func sub(a, b node) node              { return must(nodes.Sub(a, b)) }
func mul(a, b node) node              { return must(nodes.Mul(a, b)) }
func div(a, b node) node              { return must(nodes.Div(a, b)) }
func maximum(a, b node) node          { return must(nodes.Maximum(a, b)) }
func minimum(a, b node) node          { return must(nodes.Minimum(a, b)) }
func greater(a, b node) node          { return must(nodes.Greater(a, b)) }
func atLeast(a, b node) node          { return must(nodes.AtLeast(a, b)) }
func equal(a, b node) node            { return must(nodes.Equal(a, b)) }
func where(test, a, b node) node      { return must(nodes.Where(test, a, b)) }
func isZero(x node) node              { return equal(x, scalar(x, 0)) }
func negated(x node) node             { return sub(scalar(x, 0), x) }
func clamped(x, lo, hi node) node     { return minimum(maximum(x, lo), hi) }
func full(value, shape node) node     { return must(nodes.Full(value, shape)) }
func fullLike(x node, v float64) node { return must(nodes.FullLike(x, v)) }

func scaled(x node, factor float64) node {
	if factor == 1 {
		return x
	}
	return must(nodes.Scale(x, factor))
}

func shifted(x node, offset int) node {
	if offset == 0 {
		return x
	}
	return must(nodes.Shift(x, float64(offset)))
}

// plus adds a term that may be nil.
func plus(x, term node) node {
	if term == nil {
		return x
	}
	return add(x, term)
}

// sumOver adds along the axes, or along all if none is given, and removes them.
func sumOver(x node, axes ...int) node { return must(nodes.Sum(x, nodes.ReduceOptions{Axes: axes})) }

func transposed(x node, order ...int) node    { return must(nodes.Transpose(x, order...)) }
func squeezed(x node, axes ...int) node       { return must(nodes.Squeeze(x, axes...)) }
func slice(x node, axis, start, end int) node { return must(nodes.Slice(x, axis, start, end)) }
func narrow(x node, axis int, start, length node) node {
	return must(nodes.Narrow(x, axis, start, length))
}

// element is one element of a vector, as a vector.
func element(vector node, i int) node { return slice(vector, 0, i, i+1) }

func unsqueezed(x node, axes ...int) node {
	if len(axes) == 0 {
		return x
	}
	return must(nodes.Unsqueeze(x, axes...))
}

// concat joins nodes, and skips any that are nil.
func concat(axis int, parts ...node) node {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part node) bool { return part == nil })
	if len(parts) == 1 {
		return parts[0]
	}
	return must(nodes.Concat(axis, parts...))
}

// swapped exchanges the last two axes.
func swapped(x node) node {
	requireRank(x, 2, ir.MaxRank)
	return transposed(x, append(between(0, rank(x)-2), -1, -2)...)
}

// between counts from first up to, and without, end.
func between(first, end int) (list []int) {
	for i := first; i < end; i++ {
		list = append(list, i)
	}
	return list
}

// onAxis lays a vector along one axis of a tensor of that rank.
func onAxis(vector node, axis, rank int) node {
	return unsqueezed(vector, append(between(0, axis), between(axis+1, rank)...)...)
}

// lengthsOf lists, as int64, the lengths that x's axes from first up to end have in a run. It is nil if there are none.
func lengthsOf(x node, first, end int) node {
	if first >= end {
		return nil
	}
	return cast(slice(must(nodes.ShapeOf(x)), 0, first, end), ir.Int64)
}

// lengthOf is the length that one axis has in a run, as an int64 vector of one element.
func lengthOf(x node, axis int) node {
	axis = axisOf(x, axis)
	return lengthsOf(x, axis, axis+1)
}

// sizeOf is the product of the lengths of x's axes from first up to end.
func sizeOf(x node, first, end int) node {
	if first >= end {
		return ints(x, 1)
	}
	size := lengthOf(x, first)
	for axis := first + 1; axis < end; axis++ {
		size = mul(size, lengthOf(x, axis))
	}
	return size
}

// reshaped gives x the lengths that some vectors list, of which any may be nil.
func reshaped(x node, lengths ...node) node {
	if !slices.ContainsFunc(lengths, func(length node) bool { return length != nil }) {
		return must(nodes.Reshape(x))
	}
	return must(nodes.ReshapeTo(x, concat(0, lengths...)))
}

// reshapedLike gives x the shape that like has in a run.
func reshapedLike(x, like node) node { return reshaped(x, lengthsOf(like, 0, rank(like))) }

// flattened makes x a vector.
func flattened(x node) node {
	if rank(x) == 1 {
		return x
	}
	return reshaped(x, sizeOf(x, 0, rank(x)))
}

// countTo is the vector from 0 up to a length.
func countTo(length node) node { return must(nodes.Arange(nil, length, nil)) }

// positions counts along one of x's axes, in a shape that broadcasts to x.
func positions(x node, axis int) node {
	return onAxis(countTo(lengthOf(x, axis)), axisOf(x, axis), rank(x))
}

// fromFront adds a length to the integers that are negative, and so count from the end.
func fromFront(places, length node) node {
	return add(places, mul(clamped(negated(places), scalar(places, 0), scalar(places, 1)), length))
}

// requireEqual is x, but fails any run in which two lists of lengths differ. The message takes both.
func requireEqual(x, got, want node, message string) node {
	return must(graph.Apply(op.Require{Label: "imported model", Message: message}, x, got, want))
}
