package graph

import (
	"math"
	"slices"
	"strings"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

var builtinUnary = map[string]ir.Unary{
	"abs": ir.Abs, "sign": ir.Sign, "floor": ir.Floor, "sin": ir.Sin, "cos": ir.Cos, "exp": ir.Exp, "ln": ir.Log,
	"neg": ir.Neg, "sqrt": ir.Sqrt, "tanh": ir.Tanh, "sigmoid": ir.Sigmoid, "log1p": ir.Log1p, "expm1": ir.Expm1,
}

func (b builtin) unary() *Expr {
	x, name := b.args[0], b.node.Op().String()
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
	if factors := Children(b.node); inGroup(factors[1], "Rectify") && Children(factors[1])[0] == factors[0] && strings.HasPrefix(b.node.Op().String(), "⊙") {
		return b.args[0].Apply(rectify{})
	}
	args := slices.Clone(b.args)
	for i, arg := range args { // Gorgonia takes (4) for (4, 1), where NumPy would broadcast
		if shape := arg.Type.Shape; shape.Size() > 1 && !slices.Equal(shape, b.want.Shape) {
			args[i] = arg.Reshape(b.want.Shape...)
		}
	}
	x, y := args[0], args[1]
	symbol, _, _ := strings.Cut(b.node.Op().String(), " ")
	var e *Expr
	switch f, ok := builtinBinary[symbol]; {
	case ok:
		e = x.Zip(f, y)
	case symbol == "<":
		e = y.Zip(ir.Greater, x)
	case symbol == "<=":
		e = y.Zip(ir.AtLeast, x)
	case symbol == "!=":
		e = x.Scalar(1).Sub(x.Zip(ir.Equal, y))
	default:
		return nil
	}
	return e.Cast(b.want.DType)
}

// The values of a linAlgBinOp's āBinaryOperator.
const (
	matrixMatrix = iota
	matrixVector
	vectorVector
	outerProduct
)

func (b builtin) product() *Expr {
	x, y := b.args[0], b.args[1]
	product := op.MatMul{Transpose: [2]bool{b.field("transA").Bool(), b.field("transB").Bool()}}
	switch b.field("āBinaryOperator").Uint() {
	case matrixMatrix:
		if conv := b.convolution(product); conv != nil {
			return conv
		}
	case matrixVector:
		product.Transpose[1] = false
		return x.Apply(product, y.Reshape(-1, 1)).Reshape(-1)
	case vectorVector:
		return x.Reshape(1, -1).Apply(op.MatMul{}, y.Reshape(-1, 1))
	case outerProduct:
		return x.Reshape(-1, 1).Mul(y.Reshape(1, -1))
	}
	return x.Apply(product, y)
}

// convolution recognises the product in Gorgonia's Conv2d: Reshape(Im2Col(x)) times the transposed filters.
func (b builtin) convolution(product op.MatMul) *Expr {
	patches := Children(b.node)[0]
	if product.Transpose != [2]bool{false, true} || kindOf(patches) != "reshapeOp" || kindOf(Children(patches)[0]) != "im2colOp" {
		return nil
	}
	im2col := builtin{node: Children(patches)[0]}
	if patches.Shape()[1] != im2col.node.Shape()[3] {
		return nil
	}
	columns := b.exprOf(im2col.node)
	conv := op.Conv{Stride: im2col.pair("strideH", "strideW"), Padding: im2col.pair("padH", "padW"), Dilation: im2col.pair("dilationH", "dilationW")}
	filters := b.args[1].Reshape(b.want.Shape[1], -1, im2col.int("h"), im2col.int("w"))
	return columns.Args[0].Apply(conv, filters).Apply(op.Transpose(ir.ToNHWC)).Reshape(b.want.Shape...)
}
