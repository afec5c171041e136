package ir

import "cmp"

// CumSum gives the sum of each element and all before it along an axis, or with Reverse all after it.
// Floats are summed in float64, and integers wrap round.
type CumSum struct {
	Axis    int
	Reverse bool
}

func (CumSum) Name() string                        { return "cumsum" }
func (CumSum) Traits() Traits                      { return Traits{Kind: Computed} }
func (CumSum) Flops(_ []Type, result Type) float64 { return perElement(result) }
func (c CumSum) Adjoint(int) (Primitive, []int)    { return CumSum{c.Axis, !c.Reverse}, gradientOnly }
func (c CumSum) channelsLast() Primitive           { return CumSum{movedAxis(c.Axis), c.Reverse} }

func (c CumSum) Check(operands []Type, result Type) error {
	if err := checkAlike(operands, 1, result); err != nil {
		return err
	}
	return cmp.Or(checkAxis(c.Axis, result.Shape), checkShape("the result", result.Shape, operands[0].Shape))
}
