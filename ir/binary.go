package ir

import (
	"cmp"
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

	// BinaryCount is the number of binary functions, so ranging over it lists them all.
	BinaryCount
)

// The array's length comes from the list, so the assignment fails to compile if a function has no name.
var binaryNames [BinaryCount]string = [...]string{
	"add", "sub", "mul", "div", "div_or_zero", "pow", "maximum", "minimum", "greater", "at_least", "equal",
}

func (b Binary) Name() string                      { return binaryNames[b] }
func (Binary) Flops(_ []Type, result Type) float64 { return perElement(result) }
func (b Binary) channelsLast() Primitive           { return b }

func (b Binary) Traits() Traits {
	return Traits{Kind: Computed, Elementwise: true, CanFailOnIntegers: b == Div || b == Pow}
}

func (b Binary) Check(operands []Type, result Type) error {
	return cmp.Or(require(b < BinaryCount, "there is no such function"), checkElementwise(operands, 2, result))
}
