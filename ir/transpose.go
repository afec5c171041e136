package ir

import (
	"errors"
	"slices"
)

// Transpose makes axis Order[i] of its operand axis i of the result.
type Transpose struct{ Order []int }

func (Transpose) Name() string                     { return "transpose" }
func (Transpose) Traits() Traits                   { return Traits{Kind: Computed} }
func (Transpose) Flops([]Type, Type) float64       { return 0 }
func (t Transpose) Adjoint(int) (Primitive, []int) { return t.Inverse(), gradientOnly }

// Inverse returns the transposition that undoes t.
func (t Transpose) Inverse() Transpose {
	inverse := make([]int, len(t.Order))
	for to, from := range t.Order {
		inverse[from] = to
	}
	return Transpose{inverse}
}

func (t Transpose) Check(operands []Type, result Type) error {
	if err := checkAlike(operands, 1, result); err != nil {
		return err
	}
	for axis := range operands[0].Shape {
		if len(t.Order) != len(operands[0].Shape) || !slices.Contains(t.Order, axis) {
			return errors.New("the order must list each axis once")
		}
	}
	return checkShape("the result", result.Shape, Permute(operands[0].Shape, t.Order))
}
