package nodes

import (
	"math"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// At a kink, each activation here has PyTorch's gradient.

// activation adds a formula of one floating-point node. Its attributes must be finite.
func activation(name string, x *Node, formula func(x *expr) *expr, attributes ...float64) (*Node, error) {
	return build1(x, func(x *expr) *expr {
		if !x.Type.DType.IsFloat() {
			return graph.Failed("%s: needs float32 or float64, not %v; Cast converts it", name, x.Type)
		}
		for _, value := range attributes {
			if math.IsNaN(value) || math.IsInf(value, 0) || !x.Type.DType.Holds(value) {
				return graph.Failed("%s: %v is no finite %v", name, value, x.Type.DType)
			}
		}
		return formula(x)
	})
}

// rectified is x where that is positive, and another value elsewhere.
func rectified(x, elsewhere *expr) *expr { return choose(x.Zip(ir.Greater, x.Scalar(0)), x, elsewhere) }

// ELU is x where that is positive, and alpha * (exp(x) - 1) elsewhere. PyTorch's default alpha is 1.
func ELU(x *Node, alpha float64) (*Node, error) {
	return activation("elu", x, func(x *expr) *expr { return rectified(x, x.Map(ir.Expm1).Scale(alpha)) }, alpha)
}

// SELU is an [ELU] that is scaled so as to keep a mean of 0 and a variance of 1.
func SELU(x *Node) (*Node, error) {
	const alpha, scale = 1.6732632423543772848, 1.0507009873554804934
	return activation("selu", x, func(x *expr) *expr { return rectified(x, x.Map(ir.Expm1).Scale(alpha)).Scale(scale) })
}

// CELU is x where that is positive, and alpha * (exp(x / alpha) - 1) elsewhere. PyTorch's default alpha is 1.
func CELU(x *Node, alpha float64) (*Node, error) {
	return activation("celu", x, func(x *expr) *expr {
		if alpha == 0 {
			return graph.Failed("celu: alpha is 0")
		}
		return rectified(x, x.Scale(1/alpha).Map(ir.Expm1).Scale(alpha))
	}, alpha)
}

// PReLU is a [LeakyReLU] whose slope is a node: one number, or a vector with one for each channel, which is axis 1.
func PReLU(x, slope *Node) (*Node, error) {
	return build2(x, slope, func(x, slope *expr) *expr {
		isPerChannel := rank(slope) == 1 && rank(x) > 1 && slope.Type.Shape[0] == x.Type.Shape[1]
		switch {
		case !x.Type.DType.IsFloat() || slope.Type.DType != x.Type.DType || !isPerChannel && slope.Type.Shape.Size() != 1:
			return graph.Failed("prelu: needs floats of one type, and one slope or one for each channel, not %v and %v", x.Type, slope.Type)
		case isPerChannel:
			return rectified(x, x.Mul(onAxis(slope, 1, rank(x))))
		}
		return rectified(x, x.Mul(slope.Reshape()))
	})
}

// HardTanh limits x to the range from lo to hi. Unlike [Clamp], it has a gradient of 0 at the bounds.
func HardTanh(x *Node, lo, hi float64) (*Node, error) {
	return activation("hard_tanh", x, func(x *expr) *expr {
		if lo >= hi {
			return graph.Failed("hard_tanh: the lower bound %v must be less than the upper, %v", lo, hi)
		}
		below, above := x.Scalar(lo).Zip(ir.AtLeast, x), x.Zip(ir.AtLeast, x.Scalar(hi))
		return x.Gate(x.Shift(-lo)).Gate(x.Scalar(hi).Sub(x)).Add(below.Scale(lo).Add(above.Scale(hi)))
	}, lo, hi)
}

// ReLU6 limits x to the range from 0 to 6.
func ReLU6(x *Node) (*Node, error) { return graph.Apply(op.Hard{Func: ir.ReLU6}, x) }

// HardSigmoid is ReLU6(x + 3) / 6.
func HardSigmoid(x *Node) (*Node, error) { return graph.Apply(op.Hard{Func: ir.HardSigmoid}, x) }

// HardSwish is x * HardSigmoid(x).
func HardSwish(x *Node) (*Node, error) { return graph.Apply(op.Hard{Func: ir.HardSwish}, x) }

// Mish is x * Tanh(Softplus(x)).
func Mish(x *Node) (*Node, error) {
	return activation("mish", x, func(x *expr) *expr { return x.Mul(x.Softplus().Map(ir.Tanh)) })
}

// GELUTanh is the approximation of [GELU] by a hyperbolic tangent.
func GELUTanh(x *Node) (*Node, error) {
	return activation("gelu_tanh", x, func(x *expr) *expr {
		// (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative u.
		const linear = 2 * math.Sqrt2 / math.SqrtPi
		return x.Mul(x.Mul(x).Scale(0.044715 * linear).Shift(linear).Mul(x).Map(ir.Sigmoid))
	})
}

// Softsign is x / (1 + |x|).
func Softsign(x *Node) (*Node, error) {
	return activation("softsign", x, func(x *expr) *expr { return x.Div(x.Apply(op.LeakyReLU{Slope: -1}).Shift(1)) })
}

// LogSigmoid is the logarithm of [Sigmoid], without underflow.
func LogSigmoid(x *Node) (*Node, error) {
	return activation("log_sigmoid", x, func(x *expr) *expr { return x.Map(ir.Neg).Softplus().Map(ir.Neg) })
}

// GLU cuts x in half along an axis, and is the first half times the [Sigmoid] of the second.
func GLU(x *Node, axis int) (*Node, error) {
	return alongAxis("glu", x, axis, func(x *expr, axis int) *expr {
		length := lengthOf(x, axis)
		halves := chunks(required(x, length, roundedDown(length, 2), "glu", "the axis has length %d, but needs an even one such as %d"), axis, 2)
		return halves[0].Mul(halves[1].Map(ir.Sigmoid))
	})
}

func init() {
	graph.Register(func(h op.Hard, b backward, arg int) *expr {
		switch {
		case h.Func.Arity() == 1:
			return onTakenBranch(b.Grad.Apply(op.Hard{Func: h.Func.Gradient()}, b.In[0]), b.Grad)
		case arg == 0: // A gradient is linear in the incoming one.
			return b.Grad.Apply(h, b.In[1])
		case h.Func == ir.HardSwishGradient: // The second derivative of hard swish is twice the slope of the hard sigmoid.
			return b.Grad.Mul(b.In[0]).Scale(2).Apply(op.Hard{Func: ir.HardSigmoidGradient}, b.In[1])
		}
		return nil
	})
}
