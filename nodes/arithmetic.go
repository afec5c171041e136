package nodes

import (
	"math"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// binary applies a function to two nodes. Two types of integer meet in the wider, and a bool counts as the narrowest.
func binary(f ir.Binary, a, b *Node) (*Node, error) {
	return build2(a, b, func(a, b *expr) *expr {
		a, b = promote(a, b)
		return a.Zip(f, b)
	})
}

// promote casts two integers or bools to the wider of their types. It leaves floats as they are.
func promote(a, b *expr) (*expr, *expr) {
	first, second := a.Type.DType, b.Type.DType
	switch {
	case first.IsFloat() || second.IsFloat():
		return a, b
	case first == ir.Bool || first.Size() < second.Size():
		return a.Cast(second), b
	}
	return a, b.Cast(first)
}

// asNumbers casts bools to uint8, and leaves other types as they are.
func asNumbers(x *expr) *expr {
	if x.Type.DType == ir.Bool {
		return x.Cast(ir.Uint8)
	}
	return x
}

// Add is a + b. Like all functions of two nodes, it broadcasts them as NumPy does, and takes two types of integer as the wider.
func Add(a, b *Node) (*Node, error) { return binary(ir.Add, a, b) }

// Sub is a - b.
func Sub(a, b *Node) (*Node, error) { return binary(ir.Sub, a, b) }

// Mul is a * b, element by element.
func Mul(a, b *Node) (*Node, error) { return binary(ir.Mul, a, b) }

// Div is a / b. Integers are truncated.
func Div(a, b *Node) (*Node, error) { return binary(ir.Div, a, b) }

// Pow is a to the power b. A power of integers is exact, and fails the run if it overflows.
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
	return build1(x, func(x *expr) *expr {
		x = asNumbers(x)
		return x.Zip(f, number(f.Name(), x, value))
	})
}

// number is a scalar of x's element type, if that can hold the value. name is the operator, for the error.
func number(name string, x *expr, value float64) *expr {
	if math.IsNaN(value) || !x.Type.DType.Holds(value) {
		return graph.Failed("%s: %v is no %v", name, value, x.Type.DType)
	}
	return x.Scalar(value)
}

// Clamp limits x to the range from lo to hi, either of which may be infinite.
// At a bound, the gradient is half of the incoming one.
func Clamp(x *Node, lo, hi float64) (*Node, error) {
	return build1(x, func(x *expr) *expr {
		if lo > hi || math.IsNaN(lo) || math.IsNaN(hi) {
			return graph.Failed("clamp: the range from %v to %v is empty", lo, hi)
		}
		// A bound beyond the range of a float type, such as math.MaxFloat64, limits nothing.
		isUnbounded := func(bound float64, sign int) bool {
			beyond := x.Type.DType.IsFloat() && !x.Type.DType.Holds(bound) && bound*float64(sign) > 0
			return beyond || math.IsInf(bound, sign)
		}
		if !isUnbounded(lo, -1) {
			x = x.Zip(ir.Max, number("clamp", x, lo))
		}
		if !isUnbounded(hi, 1) {
			return x.Zip(ir.Min, number("clamp", x, hi))
		}
		return x.Apply(op.Reshape{}, x.Shape()) // The result is a node of its own, even with no bounds.
	})
}

// Where is yes where the condition, of any element type, is true or not 0, and no elsewhere.
// A NaN in the branch that is not taken reaches neither the result nor the gradient.
func Where(condition, yes, no *Node) (*Node, error) {
	return graph.Build(func(in []*expr) *expr {
		condition := asNumbers(in[0])
		yes, no := promote(in[1], in[2])
		dtype := yes.Type.DType
		isZero := condition.Zip(ir.Equal, condition.Scalar(0))
		if dtype.IsFloat() {
			return choose(isZero.Cast(dtype), no, yes)
		}
		// Integers have no NaN, so products select them exactly.
		yes, no = asNumbers(yes), asNumbers(no)
		isZero = isZero.Cast(yes.Type.DType)
		return yes.Mul(not(isZero)).Add(no.Mul(isZero)).Cast(dtype)
	}, condition, yes, no)
}

// binaryGradient is the gradient of one argument, which may still have the shape of the result.
func binaryGradient(f ir.Binary, b backward, arg int) *expr {
	g, own, other := b.Grad, b.In[arg], b.In[1-arg]
	switch f {
	case ir.Add:
		return g
	case ir.Sub:
		if arg == 0 {
			return g
		}
		return summedTo(g, own, b.Out).Map(ir.Neg) // The sum has fewer elements to negate.
	case ir.Mul:
		return onTakenBranch(g.Mul(other), g)
	case ir.Div, ir.DivOrZero:
		if arg == 0 {
			return onTakenBranch(g.Zip(f, other), g)
		}
		sum := summedTo(onTakenBranch(g.Mul(b.Out), g), own, b.Out)
		return onTakenBranch(sum.Zip(f, own).Map(ir.Neg), sum)
	case ir.Pow:
		return onTakenBranch(powerGradient(b, arg), g)
	case ir.Max, ir.Min:
		wins, ties := own.Zip(ir.Equal, b.Out), own.Zip(ir.Equal, other)
		return onTakenBranch(shareOf(g, wins.Sub(ties.Scale(0.5))), g)
	}
	return nil
}

// powerGradient is 0 for the base where the exponent is 0, and for the exponent where the base is 0: the power is constant there.
func powerGradient(b backward, arg int) *expr {
	base, exponent := b.In[0], b.In[1]
	if arg == 0 {
		return timesOrZero(b.Grad.Mul(base.Zip(ir.Pow, exponent.Shift(-1))), exponent)
	}
	return b.Grad.Mul(b.Out.Mul(base.Map(ir.Log))).Gate(base.Map(ir.Abs))
}

// summedTo undoes the broadcasting of an argument to a result, if there can be any.
func summedTo(gradient, arg, result *expr) *expr {
	if arg.SameShape(result) {
		return gradient
	}
	return gradient.SumTo(arg)
}

func init() {
	graph.Register(func(o op.Binary, b backward, arg int) *expr {
		gradient := binaryGradient(o.Func, b, arg)
		if gradient == nil {
			return nil
		}
		return summedTo(gradient, b.In[arg], b.Out)
	})
}
