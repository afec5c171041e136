package ir

import "strings"

// Unary applies a function to each element.
type Unary uint8

// The unary functions. Log is the natural logarithm.
const (
	Neg Unary = iota
	Abs
	Sign
	Floor
	Sqrt
	Exp
	Log
	Expm1
	Log1p
	Sin
	Cos
	Tanh
	Sigmoid
	Erf
)

// Binary applies a function to each pair of elements of two operands, which
// are broadcast against each other as in NumPy.
type Binary uint8

// The binary functions. Comparisons give 0 or 1, in their operands' type.
const (
	Add Binary = iota
	Sub
	Mul
	Div
	DivOrZero // 0 where the divisor is 0
	Pow
	Max
	Min
	Greater
	AtLeast
	Equal
)

// Gate is binary too: it gives its first operand where the second is positive
// or NaN, and Slope times the first elsewhere. A slope of 0 gives exactly 0.
// Gate(x, x) is the leaky ReLU, and Gate(g, x) its gradient.
type Gate struct{ Slope float64 }

// Chain is element-wise primitives that run as one, on operands that are broadcast to its result.
type Chain struct{ Links []Link }

// Link is one step of a chain, and the last gives its result. Args count the chain's operands, and then the links before this one.
type Link struct {
	Primitive Primitive
	Args      []int
}

// MaxChainOperands is the most operands that a chain takes.
const MaxChainOperands = 5

// Cast converts each element to the result's type.
type Cast struct{}

// Reduce folds its operand with Add, Max or Min along every axis on which the
// result, raised to the same rank, has length 1.
type Reduce struct{ Fold Binary }

// Broadcast repeats its operand to the result's shape.
type Broadcast struct{}

// Softmax normalises exponentials along an axis, or with Log their logarithms.
type Softmax struct {
	Axis int
	Log  bool
}

// MatMul multiplies the matrices on the last two axes, each transposed first
// if Transpose says so. The leading axes are broadcast.
type MatMul struct{ Transpose [2]bool }

func (u Unary) Name() string {
	return [...]string{"neg", "abs", "sign", "floor", "sqrt", "exp", "log", "expm1", "log1p", "sin", "cos", "tanh", "sigmoid", "erf"}[u]
}

func (b Binary) Name() string {
	return [...]string{"add", "sub", "mul", "div", "div_or_zero", "pow", "maximum", "minimum", "greater", "at_least", "equal"}[b]
}

func (c Chain) Name() string {
	names := make([]string, len(c.Links))
	for i, link := range c.Links {
		names[i] = link.Primitive.Name()
	}
	return strings.Join(names, "+")
}

func (Gate) Name() string      { return "gate" }
func (Cast) Name() string      { return "cast" }
func (r Reduce) Name() string  { return "reduce_" + r.Fold.Name() }
func (Broadcast) Name() string { return "broadcast" }
func (Softmax) Name() string   { return "softmax" }
func (MatMul) Name() string    { return "matmul" }

// Adjoint holds for a sum only.
func (Reduce) Adjoint(int) (Primitive, []int)    { return Broadcast{}, only }
func (Broadcast) Adjoint(int) (Primitive, []int) { return Reduce{Add}, only }

func (u Unary) ChannelsLast() Primitive     { return u }
func (b Binary) ChannelsLast() Primitive    { return b }
func (g Gate) ChannelsLast() Primitive      { return g }
func (c Cast) ChannelsLast() Primitive      { return c }
func (r Reduce) ChannelsLast() Primitive    { return r }
func (b Broadcast) ChannelsLast() Primitive { return b }
func (s Softmax) ChannelsLast() Primitive   { return Softmax{movedAxis(s.Axis), s.Log} }

// IsElementwise reports whether each element of p's result needs only the same
// element of an operand of the result's type, and so may take its place.
func IsElementwise(p Primitive) bool {
	switch p.(type) {
	case Unary, Binary, Gate, Chain:
		return true
	}
	return false
}
