package graph

import (
	"math"
	"slices"

	"github.com/eddy/eddy/internal/unexported"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

var builtinUnary = map[string]ir.Unary{
	"abs": ir.Abs, "sign": ir.Sign, "floor": ir.Floor, "sin": ir.Sin, "cos": ir.Cos, "exp": ir.Exp, "ln": ir.Log,
	"neg": ir.Neg, "sqrt": ir.Sqrt, "tanh": ir.Tanh, "sigmoid": ir.Sigmoid, "log1p": ir.Log1p, "expm1": ir.Expm1,
}

func (b builtin) unary() *Expr {
	x := b.args[0]
	name := unexported.Function(b.node)
	if f, ok := builtinUnary[name]; ok {
		return x.Map(f)
	}
	switch name {
	case "ceil":
		return x.Map(ir.Neg).Map(ir.Floor).Map(ir.Neg)
	case "log2":
		return x.Map(ir.Log).Scale(math.Log2E)
	case "square":
		return x.Mul(x)
	case "cube":
		return x.Mul(x).Mul(x)
	case "inv":
		return x.Scalar(1).Div(x)
	case "invSqrt":
		return x.Scalar(1).Div(x.Map(ir.Sqrt))
	case "softplus":
		return x.Softplus()
	}
	return nil
}

var builtinBinary = map[string]ir.Binary{
	"+": ir.Add, "-": ir.Sub, "⊙": ir.Mul, "÷": ir.Div, "^": ir.Pow, ">": ir.Greater, ">=": ir.AtLeast, "==": ir.Equal,
}

func (b builtin) binary() *Expr {
	if b.isRectify() {
		return b.args[0].Apply(rectify{})
	}
	x, y := b.operand(0), b.operand(1)
	if x.Type.Shape.Size() > 1 && y.Type.Shape.Size() > 1 && !x.SameShape(y) {
		x = x.Apply(unbroadcast{b.want.Shape}, y.Shape())
	}
	var e *Expr
	switch symbol := unexported.Function(b.node); symbol {
	case "<":
		e = y.Zip(ir.Greater, x)
	case "<=":
		e = y.Zip(ir.AtLeast, x)
	case "!=":
		e = x.Scalar(1).Sub(x.Zip(ir.Equal, y))
	default:
		f, known := builtinBinary[symbol]
		if !known {
			return nil
		}
		e = x.Zip(f, y)
	}
	return e.Cast(b.want.DType)
}

// isRectify reports whether the node is the last step of Gorgonia's Rectify, which is x ⊙ (x >= 0).
func (b builtin) isRectify() bool {
	factors := unexported.Children(b.node)
	return unexported.Function(b.node) == "⊙" && unexported.IsStepOf(factors[1], "Rectify") && unexported.Children(factors[1])[0] == factors[0]
}

// operand is an element-wise operator's argument in the result's shape.
// Gorgonia treats shapes such as (4) and (4, 1) as equal, where eddy would broadcast them.
func (b builtin) operand(i int) *Expr {
	if shape := b.args[i].Type.Shape; shape.Size() > 1 && !slices.Equal(shape, b.want.Shape) {
		return b.args[i].reshapeFollowing(b.want.Shape)
	}
	return b.args[i]
}

func (b builtin) product(o unexported.Product) *Expr {
	x, y := b.args[0], b.args[1]
	if patches := b.im2colUnder(o); patches != nil {
		return b.convolution(patches)
	}
	switch o.Kind {
	case unexported.MatrixVector:
		return x.Apply(op.MatMul{Transpose: [2]bool{o.TransA, false}}, y.Reshape(-1, 1)).Reshape(-1)
	case unexported.VectorVector:
		return x.Reshape(1, -1).Apply(op.MatMul{}, y.Reshape(-1, 1))
	case unexported.Outer:
		return x.Reshape(-1, 1).Mul(y.Reshape(1, -1))
	}
	return x.Apply(op.MatMul{Transpose: [2]bool{o.TransA, o.TransB}}, y)
}

// im2colUnder recognises the product in Gorgonia's Conv2d, which is Reshape(Im2Col(x)) times
// the transposed filters. It returns the Im2Col node, or nil for any other product.
func (b builtin) im2colUnder(o unexported.Product) *Node {
	rows := unexported.Children(b.node)[0]
	if o != (unexported.Product{Kind: unexported.MatrixMatrix, TransB: true}) || !unexported.Is[unexported.Reshape](rows) {
		return nil
	}
	patches := unexported.Children(rows)[0]
	if !unexported.Is[unexported.Im2Col](patches) || rows.Shape()[1] != patches.Shape()[3] {
		return nil
	}
	return patches
}

// convolution computes the product in Conv2d without laying out the patches.
func (b builtin) convolution(patches *Node) *Expr {
	o := unexported.Op(patches.Op()).(unexported.Im2Col)
	conv := op.Conv{Stride: [2]int{o.StrideH, o.StrideW}, Padding: [2]int{o.PadH, o.PadW}, Dilation: [2]int{o.DilationH, o.DilationW}}
	images := b.exprOf(unexported.Children(patches)[0])
	channels := b.want.Shape[1]
	filters := b.args[1].Reshape(channels, -1, o.H, o.W)
	return images.Apply(conv, filters).Apply(op.Transpose(ir.ToNHWC)).Reshape(-1, channels)
}

// tensordot is one matrix product: the free axes of the first argument make its rows, and those of the second its columns.
func (b builtin) tensordot(o unexported.Tensordot) *Expr {
	asMatrix := func(x *Expr, contracted []int) *Expr {
		free := slices.DeleteFunc(x.Axes(), func(axis int) bool { return slices.Contains(contracted, axis) })
		depth := 1
		for _, axis := range contracted {
			depth *= x.Type.Shape[axis]
		}
		return x.Apply(op.Transpose{Order: append(free, contracted...)}).Reshape(-1, depth)
	}
	return asMatrix(b.args[0], o.AAxes).Apply(op.MatMul{Transpose: [2]bool{false, true}}, asMatrix(b.args[1], o.BAxes))
}
