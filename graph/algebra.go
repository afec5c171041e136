package graph

import (
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Apply applies an op to e and further arguments.
func (e *Expr) Apply(o op.Op, rest ...*Expr) *Expr { return NewExpr(o, append([]*Expr{e}, rest...)...) }

// Map applies an element-wise function.
func (e *Expr) Map(f ir.Unary) *Expr { return e.Apply(op.Unary{Func: f}) }

// Zip applies an element-wise function of two arguments, which are broadcast. Two bools are computed
// on as uint8; a product, a maximum, a minimum or a comparison of them is a bool again.
func (e *Expr) Zip(f ir.Binary, other *Expr) *Expr {
	if e.Type.DType != ir.Bool || other.Type.DType != ir.Bool {
		return e.Apply(op.Binary{Func: f}, other)
	}
	result := e.Cast(ir.Uint8).Zip(f, other.Cast(ir.Uint8))
	switch f {
	case ir.Mul, ir.Max, ir.Min, ir.Greater, ir.AtLeast, ir.Equal:
		return result.Cast(ir.Bool)
	}
	return result
}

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

// Scalar is a constant with e's element type, which must be able to hold the value.
func (e *Expr) Scalar(value float64) *Expr {
	if !e.Type.DType.Holds(value) {
		return Failed("%v is no %v", value, e.Type.DType)
	}
	return Constant(ir.TensorOf(e.Type.Shaped(nil), value))
}

// Full is a constant with e's type and, at any input size, its shape.
func (e *Expr) Full(value float64) *Expr { return e.Scalar(value).Apply(op.Broadcast{}, e.Shape()) }

// Cast converts e's elements, which must be in the type's range: it does not check them.
func (e *Expr) Cast(to ir.DType) *Expr {
	if e.Type.DType == to {
		return e
	}
	return e.Apply(op.Cast{To: to})
}

// Shape is e's shape at run time.
func (e *Expr) Shape() *Expr {
	source := e.shapeSource()
	if source.shape.Load() == nil {
		source.shape.Store(source.Apply(op.ShapeOf{}))
	}
	return source.shape.Load()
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
func (e *Expr) Softplus() *Expr { return e.Apply(op.LeakyReLU{}).Add(e.SoftplusExcess()) }

// SoftplusExcess is Softplus(e) - ReLU(e), which is log(1 + exp(-|e|)). At 0 it takes the branch of
// the negative numbers, as a ReLU does, so the sum of the two has the right derivatives there, of every order.
func (e *Expr) SoftplusExcess() *Expr {
	magnitude := e.Apply(op.LeakyReLU{Slope: -1})
	return magnitude.Map(ir.Neg).Map(ir.Exp).Map(ir.Log1p)
}

// Gate is e where control is positive or NaN, and exactly 0 elsewhere, even if e is not finite.
func (e *Expr) Gate(control *Expr) *Expr { return e.Apply(op.Gate{}, control) }
