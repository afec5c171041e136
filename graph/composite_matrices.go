package graph

import (
	"slices"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// These methods are the part of [ir.Algebra] that attention needs.

func (t exprTerm) MatMul(other ir.Term, isTransposed bool) ir.Term {
	return termOf(t.e.Apply(op.MatMul{Transpose: [2]bool{false, isTransposed}}, exprOf(other)))
}

func (t exprTerm) Softmax(axis int) ir.Term     { return termOf(t.e.Apply(op.Softmax{Axis: axis})) }
func (t exprTerm) Gate(control ir.Term) ir.Term { return termOf(t.e.Gate(exprOf(control))) }

func (t exprTerm) Transposed() ir.Term {
	leading := t.e.Axes()[:max(len(t.e.Type.Shape)-2, 0)]
	return termOf(t.e.Apply(op.Transpose{Order: append(leading, -1, -2)}))
}

func (t exprTerm) Max(axis int) ir.Term {
	return termOf(t.e.Apply(op.Reduce{Fold: ir.Max, Axes: []int{axis}}))
}

func (t exprTerm) Positions(axis int) ir.Term {
	length := t.e.Shape().Apply(op.Slice{Start: axis, End: axis + 1, Step: 1})
	positions := NewExpr(op.Arange{DType: t.e.Type.DType}, length.Scalar(0), length, length.Scalar(1))
	return termOf(positions.Apply(op.Unsqueeze{Axes: slices.Delete(t.e.Axes(), axis, axis+1)}))
}
