package graph

import (
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Apply applies an op to e and further arguments.
func (e *Expr) Apply(o op.Op, rest ...*Expr) *Expr { return NewExpr(o, append([]*Expr{e}, rest...)...) }

// Map applies an element-wise function.
func (e *Expr) Map(f ir.Unary) *Expr { return e.Apply(op.Unary{Func: f}) }

// Zip applies an element-wise function of two arguments, which are broadcast.
func (e *Expr) Zip(f ir.Binary, other *Expr) *Expr { return e.Apply(op.Binary{Func: f}, other) }

// Add is e + other.
func (e *Expr) Add(other *Expr) *Expr { return e.Zip(ir.Add, other) }

// Sub is e - other.
func (e *Expr) Sub(other *Expr) *Expr { return e.Zip(ir.Sub, other) }

// Mul is e * other.
func (e *Expr) Mul(other *Expr) *Expr { return e.Zip(ir.Mul, other) }

// Div is e / other.
func (e *Expr) Div(other *Expr) *Expr { return e.Zip(ir.Div, other) }

// Scale is e * factor.
func (e *Expr) Scale(factor float64) *Expr { return e.Mul(e.Scalar(factor)) }

// Shift is e + offset.
func (e *Expr) Shift(offset float64) *Expr { return e.Add(e.Scalar(offset)) }

// Scalar is a constant with e's element type.
func (e *Expr) Scalar(value float64) *Expr { return Constant(ir.TensorOf(e.Type.Shaped(nil), value)) }

// Full is a constant with e's type and, at any input size, its shape.
func (e *Expr) Full(value float64) *Expr { return e.Scalar(value).Apply(op.Broadcast{}, e.Shape()) }

// Cast converts e's elements.
func (e *Expr) Cast(to ir.DType) *Expr {
	if e.Type.DType == to {
		return e
	}
	return e.Apply(op.Cast{To: to})
}

// Shape is e's shape at run time.
func (e *Expr) Shape() *Expr {
	if e = e.shapeSource(); e.shape.Load() == nil {
		e.shape.Store(e.Apply(op.ShapeOf{}))
	}
	return e.shape.Load()
}

// Sum adds along the axes, and keeps them with length 1.
func (e *Expr) Sum(axes ...int) *Expr { return e.Apply(op.Reduce{Fold: ir.Add, Axes: axes}) }

// Mean averages along the axes, and keeps them with length 1.
func (e *Expr) Mean(axes ...int) *Expr { return e.Sum(axes...).Div(e.Count(axes...)) }

// Count is the product of the axes' lengths, as a scalar of e's element type.
func (e *Expr) Count(axes ...int) *Expr {
	return e.Shape().Apply(op.Count{Axes: axes, DType: e.Type.DType})
}

// Total is the sum of all elements, as a scalar.
func (e *Expr) Total() *Expr { return e.Sum(e.Axes()...).Reshape() }

// SumTo undoes the broadcasting of like: it sums e to like's shape.
func (e *Expr) SumTo(like *Expr) *Expr { return e.Apply(op.SumTo{}, like.Shape()) }

// Reshape gives e a fixed shape, in which one length may be -1.
func (e *Expr) Reshape(shape ...int) *Expr { return e.Apply(op.Reshape{Shape: shape}) }

// Axes lists all of e's axes.
func (e *Expr) Axes() []int {
	axes := make([]int, len(e.Type.Shape))
	for i := range axes {
		axes[i] = i
	}
	return axes
}

// Softplus is log(1 + exp(e)), without overflow.
func (e *Expr) Softplus() *Expr {
	return e.Zip(ir.Max, e.Scalar(0)).Add(e.Map(ir.Abs).Map(ir.Neg).Map(ir.Exp).Map(ir.Log1p))
}

// Gate is e where control is positive, and exactly 0 elsewhere.
func (e *Expr) Gate(control *Expr) *Expr { return e.Apply(op.Gate{}, control) }
