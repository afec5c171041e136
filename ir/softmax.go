package ir

import (
	"cmp"
)

// Softmax normalises exponentials along an axis, or with Log their logarithms.
type Softmax struct {
	Axis int
	Log  bool
}

func (Softmax) Name() string              { return "softmax" }
func (Softmax) Traits() Traits            { return Traits{Kind: Computed} }
func (s Softmax) channelsLast() Primitive { return Softmax{movedAxis(s.Axis), s.Log} }

// Flops counts a maximum, a difference, an exponential, a sum and a quotient.
func (Softmax) Flops(_ []Type, result Type) float64 { return 5 * perElement(result) }

func (s Softmax) Check(operands []Type, result Type) error {
	if err := checkAlike(operands, 1, result); err != nil {
		return err
	}
	return cmp.Or(checkAxis(s.Axis, result.Shape), checkShape("the result", result.Shape, operands[0].Shape))
}
