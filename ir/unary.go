package ir

import (
	"cmp"
)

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

	// UnaryCount is the number of unary functions, so ranging over it lists them all.
	UnaryCount
)

// The array's length comes from the list, so the assignment fails to compile if a function has no name.
var unaryNames [UnaryCount]string = [...]string{
	"neg", "abs", "sign", "floor", "sqrt", "exp", "log", "expm1", "log1p", "sin", "cos", "tanh", "sigmoid", "erf",
}

func (u Unary) Name() string                      { return unaryNames[u] }
func (Unary) Traits() Traits                      { return Traits{Kind: Computed, Elementwise: true} }
func (Unary) Flops(_ []Type, result Type) float64 { return perElement(result) }
func (u Unary) channelsLast() Primitive           { return u }

func (u Unary) Check(operands []Type, result Type) error {
	return cmp.Or(require(u < UnaryCount, "there is no such function"), checkElementwise(operands, 1, result))
}
