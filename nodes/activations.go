package nodes

import (
	"math"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// ReLU is x where that is positive, and 0 elsewhere.
func ReLU(x *Node) (*Node, error) { return LeakyReLU(x, 0) }

// LeakyReLU is x where that is positive, and slope * x elsewhere.
func LeakyReLU(x *Node, slope float64) (*Node, error) {
	return graph.Apply(op.LeakyReLU{Slope: slope}, x)
}

// Tanh is the hyperbolic tangent.
func Tanh(x *Node) (*Node, error) { return unary(ir.Tanh, x) }

// Sigmoid is 1 / (1 + exp(-x)).
func Sigmoid(x *Node) (*Node, error) { return unary(ir.Sigmoid, x) }

// Softplus is log(1 + exp(x)).
func Softplus(x *Node) (*Node, error) { return build1(x, (*expr).Softplus) }

// SiLU is x * Sigmoid(x).
func SiLU(x *Node) (*Node, error) {
	return build1(x, func(x *expr) *expr { return x.Mul(x.Map(ir.Sigmoid)) })
}

// GELU is x times the normal distribution function of x.
func GELU(x *Node) (*Node, error) {
	return build1(x, func(x *expr) *expr { return x.Scale(0.5).Mul(x.Scale(1 / math.Sqrt2).Map(ir.Erf).Shift(1)) })
}

// Softmax makes exp(x) sum to 1 along an axis.
func Softmax(x *Node, axis int) (*Node, error) { return graph.Apply(op.Softmax{Axis: axis}, x) }

// LogSoftmax is the logarithm of [Softmax], without underflow.
func LogSoftmax(x *Node, axis int) (*Node, error) {
	return graph.Apply(op.Softmax{Axis: axis, Log: true}, x)
}

func init() {
	graph.Register(func(l op.LeakyReLU, b backward, _ int) *expr {
		if l.Slope < 0 {
			return b.Grad.Apply(op.Gate(l), b.In[0])
		}
		// The result has the input's sign, so the input need not be kept for the backward pass.
		return b.Grad.Apply(op.Gate(l), b.Out)
	})
	graph.Register(func(gate op.Gate, b backward, arg int) *expr {
		if arg > 0 {
			return nil
		}
		return summedTo(b.Grad.Apply(gate, b.In[1]), b.In[0], b.Out)
	})
	graph.Register(func(s op.Softmax, b backward, _ int) *expr {
		if s.Log {
			return b.Grad.Sub(b.Out.Map(ir.Exp).Mul(b.Grad.Sum(s.Axis)))
		}
		return b.Out.Mul(b.Grad.Sub(b.Grad.Mul(b.Out).Sum(s.Axis)))
	})
}
