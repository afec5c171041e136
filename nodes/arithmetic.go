package nodes

import (
	"math"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

func binary(f ir.Binary, a, b *Node) (*Node, error) {
	return build2(a, b, func(a, b *expr) *expr {
		if s, t := a.Type.DType, b.Type.DType; !s.IsFloat() && !t.IsFloat() {
			if s.Size() < t.Size() {
				s = t
			}
			a, b = a.Cast(s), b.Cast(s)
		}
		return a.Zip(f, b)
	})
}

// Add is a + b. Like all functions of two nodes, it broadcasts them as NumPy does, and takes two types of integer as the wider.
func Add(a, b *Node) (*Node, error) { return binary(ir.Add, a, b) }

// Sub is a - b.
func Sub(a, b *Node) (*Node, error) { return binary(ir.Sub, a, b) }

// Mul is a * b, element by element.
func Mul(a, b *Node) (*Node, error) { return binary(ir.Mul, a, b) }

// Div is a / b. Integers are truncated.
func Div(a, b *Node) (*Node, error) { return binary(ir.Div, a, b) }

// Pow is a to the power b.
func Pow(a, b *Node) (*Node, error) { return binary(ir.Pow, a, b) }

// Maximum is the larger of a and b. A tie shares the gradient.
func Maximum(a, b *Node) (*Node, error) { return binary(ir.Max, a, b) }

// Minimum is the smaller of a and b. A tie shares the gradient.
func Minimum(a, b *Node) (*Node, error) { return binary(ir.Min, a, b) }

// Greater is 1 where a > b and 0 elsewhere, in their element type.
func Greater(a, b *Node) (*Node, error) { return binary(ir.Greater, a, b) }

// AtLeast is 1 where a >= b and 0 elsewhere, in their element type.
func AtLeast(a, b *Node) (*Node, error) { return binary(ir.AtLeast, a, b) }

// Equal is 1 where a == b and 0 elsewhere, in their element type.
func Equal(a, b *Node) (*Node, error) { return binary(ir.Equal, a, b) }

// Scale is x * factor.
func Scale(x *Node, factor float64) (*Node, error) { return withNumber(ir.Mul, x, factor) }

// Shift is x + offset.
func Shift(x *Node, offset float64) (*Node, error) { return withNumber(ir.Add, x, offset) }

func withNumber(f ir.Binary, x *Node, value float64) (*Node, error) {
	return build1(x, func(x *expr) *expr { return x.Zip(f, number(f.Name(), x, value)) })
}

// number is a scalar of x's element type, if that can hold the value.
func number(name string, x *expr, value float64) *expr {
	if math.IsNaN(value) || !x.Type.DType.IsFloat() && ir.TensorOf(x.Type.Shaped(nil), value).Values()[0] != value {
		return graph.Failed("%s: %v is no %v", name, value, x.Type.DType)
	}
	return x.Scalar(value)
}

// Clamp limits x to the range from lo to hi, either of which may be infinite.
func Clamp(x *Node, lo, hi float64) (*Node, error) {
	return build1(x, func(x *expr) *expr {
		if ordered := lo <= hi; !ordered {
			return graph.Failed("clamp: the range from %v to %v is empty", lo, hi)
		}
		if !math.IsInf(lo, -1) {
			x = x.Zip(ir.Max, number("clamp", x, lo))
		}
		if !math.IsInf(hi, 1) {
			return x.Zip(ir.Min, number("clamp", x, hi))
		}
		return x.Apply(op.Reshape{}, x.Shape()) // a node of its own, even with no bounds
	})
}

// Where is yes where the condition, of any element type, is not 0, and no elsewhere.
// A NaN in the branch that is not taken does not reach the result.
func Where(condition, yes, no *Node) (*Node, error) {
	return graph.Build(func(in []*expr) *expr {
		off := in[0].Zip(ir.Equal, in[0].Scalar(0)).Cast(in[1].Type.DType)
		return in[1].Gate(off.Scalar(1).Sub(off)).Add(in[2].Gate(off))
	}, condition, yes, no)
}

func binaryGradient(f ir.Binary, b backward, arg int) *expr {
	g, own, other := b.Grad, b.In[arg], b.In[1-arg]
	switch {
	case f == ir.Add, f == ir.Sub && arg == 0:
		return g
	case f == ir.Sub:
		if !own.SameShape(b.Out) { // the sum has fewer elements to negate
			g = g.SumTo(own)
		}
		return g.Map(ir.Neg)
	case f == ir.Mul:
		return g.Mul(other)
	case f == ir.Div, f == ir.DivOrZero:
		if arg == 0 {
			return g.Zip(f, other)
		}
		return g.Mul(b.Out).SumTo(own).Zip(f, own).Map(ir.Neg)
	case f == ir.Pow && arg == 0:
		return g.Mul(other.Mul(own.Zip(ir.Pow, other.Shift(-1))).Gate(other.Map(ir.Abs)))
	case f == ir.Pow:
		return g.Mul(b.Out.Mul(other.Map(ir.Log)).Gate(other.Map(ir.Abs)))
	case f == ir.Max, f == ir.Min:
		return g.Mul(own.Zip(ir.Equal, b.Out).Sub(own.Zip(ir.Equal, other).Scale(0.5)))
	}
	return nil
}

func init() {
	graph.Register(func(o op.Binary, b backward, arg int) *expr {
		gradient := binaryGradient(o.Func, b, arg)
		if gradient == nil || b.In[arg].SameShape(b.Out) {
			return gradient
		}
		return gradient.SumTo(b.In[arg])
	})
}
