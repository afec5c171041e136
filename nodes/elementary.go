package nodes

import (
	"math"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Tan is the tangent.
func Tan(x *Node) (*Node, error) {
	return activation("tan", x, func(x *expr) *expr { return x.Map(ir.Sin).Div(x.Map(ir.Cos)) })
}

// Sinh is the hyperbolic sine.
func Sinh(x *Node) (*Node, error) {
	return activation("sinh", x, func(x *expr) *expr { return x.Map(ir.Expm1).Sub(x.Map(ir.Neg).Map(ir.Expm1)).Scale(0.5) })
}

// Cosh is the hyperbolic cosine.
func Cosh(x *Node) (*Node, error) {
	return activation("cosh", x, func(x *expr) *expr { return x.Map(ir.Exp).Add(x.Map(ir.Neg).Map(ir.Exp)).Scale(0.5) })
}

// Atan is the inverse of [Tan], from -π/2 to π/2.
func Atan(x *Node) (*Node, error) { return activation("atan", x, arctangent) }

// arctangent applies Newton's method to sin(angle) - x cos(angle). Each step cubes the error, which starts below 0.08.
func arctangent(x *expr) *expr {
	const steps, flat = 3, 0x1p60 // Beyond flat, the angle no longer changes in float64.
	x = x.Zip(ir.Max, x.Scalar(-flat)).Zip(ir.Min, x.Scalar(flat))
	angle := x.Div(x.Map(ir.Abs).Shift(1)).Scale(math.Pi / 2).Apply(op.StopGradient{})
	for range steps {
		sin, cos := angle.Map(ir.Sin), angle.Map(ir.Cos)
		angle = angle.Sub(sin.Sub(x.Mul(cos)).Div(cos.Add(x.Mul(sin))))
	}
	return angle
}

// Asin is the inverse of [Sin], from -π/2 to π/2.
func Asin(x *Node) (*Node, error) {
	return activation("asin", x, func(x *expr) *expr { return arctangent(x.Div(x.Scalar(1).Sub(x).Mul(x.Shift(1)).Map(ir.Sqrt))) })
}

// Acos is the inverse of [Cos], from 0 to π.
func Acos(x *Node) (*Node, error) {
	return activation("acos", x, func(x *expr) *expr { return arctangent(x.Scalar(1).Sub(x).Div(x.Shift(1)).Map(ir.Sqrt)).Scale(2) })
}

// Asinh is the inverse of [Sinh].
func Asinh(x *Node) (*Node, error) {
	return activation("asinh", x, func(x *expr) *expr {
		sign := x.Zip(ir.AtLeast, x.Scalar(0)).Scale(2).Shift(-1)
		return sign.Mul(logarithmicForLarge(x.Mul(sign), func(x *expr) *expr {
			square := x.Mul(x)
			return x.Add(square.Div(square.Shift(1).Map(ir.Sqrt).Shift(1))).Map(ir.Log1p)
		}))
	})
}

// Acosh is the inverse of [Cosh], from 0 up.
func Acosh(x *Node) (*Node, error) {
	return activation("acosh", x, func(x *expr) *expr {
		return logarithmicForLarge(x, func(x *expr) *expr {
			return x.Shift(-1).Add(x.Shift(-1).Map(ir.Sqrt).Mul(x.Shift(1).Map(ir.Sqrt))).Map(ir.Log1p)
		})
	})
}

// logarithmicForLarge applies a function that tends to log(2x), without giving it an x whose square would overflow.
func logarithmicForLarge(x *expr, f func(x *expr) *expr) *expr {
	large := x.Scalar(0x1p40)
	return f(x.Zip(ir.Min, large)).Add(x.Zip(ir.Max, large).Div(large).Map(ir.Log))
}

// Atanh is the inverse of [Tanh].
func Atanh(x *Node) (*Node, error) {
	return activation("atanh", x, func(x *expr) *expr { return x.Map(ir.Log1p).Sub(x.Map(ir.Neg).Map(ir.Log1p)).Scale(0.5) })
}
