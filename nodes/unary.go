package nodes

import (
	"math"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

func unary(f ir.Unary, x *Node) (*Node, error) { return graph.Apply(op.Unary{Func: f}, x) }

// Neg is -x.
func Neg(x *Node) (*Node, error) { return unary(ir.Neg, x) }

// Abs is |x|, with a gradient of 0 at 0.
func Abs(x *Node) (*Node, error) { return unary(ir.Abs, x) }

// Sign is -1, 0 or 1.
func Sign(x *Node) (*Node, error) { return unary(ir.Sign, x) }

// Floor rounds down.
func Floor(x *Node) (*Node, error) { return unary(ir.Floor, x) }

// Square is x * x.
func Square(x *Node) (*Node, error) { return Mul(x, x) }

// Sqrt is the square root.
func Sqrt(x *Node) (*Node, error) { return unary(ir.Sqrt, x) }

// Exp is e to the power x.
func Exp(x *Node) (*Node, error) { return unary(ir.Exp, x) }

// Log is the natural logarithm.
func Log(x *Node) (*Node, error) { return unary(ir.Log, x) }

// Expm1 is exp(x) - 1, exact near 0.
func Expm1(x *Node) (*Node, error) { return unary(ir.Expm1, x) }

// Log1p is log(1 + x), exact near 0.
func Log1p(x *Node) (*Node, error) { return unary(ir.Log1p, x) }

// Sin is the sine.
func Sin(x *Node) (*Node, error) { return unary(ir.Sin, x) }

// Cos is the cosine.
func Cos(x *Node) (*Node, error) { return unary(ir.Cos, x) }

// Erf is the error function.
func Erf(x *Node) (*Node, error) { return unary(ir.Erf, x) }

// Cast converts x's elements. It truncates a float to an integer, and gives true for any number but 0.
// An element that is out of the type's range fails the run, as NaN does for an integer.
func Cast(x *Node, to tensor.Dtype) (*Node, error) {
	return build1(x, func(x *expr) *expr {
		t, err := values.TypeOf(to, nil)
		if err != nil {
			return graph.Failed("cast: %w", err)
		}
		return x.Apply(op.Cast{To: t.DType, Checked: true})
	})
}

func unaryGradient(o op.Unary, b backward, _ int) *expr {
	switch o.Func {
	case ir.Sign, ir.Floor:
		return nil
	case ir.Neg:
		return b.Grad.Map(ir.Neg)
	}
	return onTakenBranch(timesSlope(o.Func, b.Grad, b.In[0], b.Out), b.Grad)
}

// timesSlope multiplies a gradient g by the derivative of y = f(x).
func timesSlope(f ir.Unary, g, x, y *expr) *expr {
	switch f {
	case ir.Abs:
		return g.Mul(x.Map(ir.Sign)).Gate(x.Map(ir.Abs))
	case ir.Sqrt:
		return g.Div(y.Scale(2))
	case ir.Exp:
		return g.Mul(y)
	case ir.Log:
		return g.Div(x)
	case ir.Expm1:
		return g.Mul(x.Map(ir.Exp))
	case ir.Log1p:
		return g.Div(x.Shift(1))
	case ir.Sin:
		return g.Mul(x.Map(ir.Cos))
	case ir.Cos:
		return g.Mul(x.Map(ir.Sin)).Map(ir.Neg)
	case ir.Tanh:
		return g.Mul(y.Scalar(1).Sub(y.Mul(y)))
	case ir.Sigmoid:
		return g.Mul(y.Mul(y.Scalar(1).Sub(y)))
	case ir.Erf:
		return g.Mul(x.Mul(x).Map(ir.Neg).Map(ir.Exp).Scale(2 / math.SqrtPi))
	}
	return graph.Failed("%s has no derivative", f.Name())
}

func init() {
	graph.Register(unaryGradient)
	graph.Register(func(_ op.Root, b backward, _ int) *expr {
		return onTakenBranch(b.Grad.Zip(ir.DivOrZero, b.Out.Scale(2)), b.Grad)
	})
	graph.Register(func(_ op.Cast, b backward, _ int) *expr { return b.Grad.Cast(b.In[0].Type.DType) })
}
