package ir

import (
	"cmp"
)

// ArgMax is the int32 place along an axis of the first NaN, or else of the first maximum.
type ArgMax struct{ Axis int }

func (ArgMax) Name() string                          { return "arg_max" }
func (ArgMax) Traits() Traits                        { return Traits{Kind: Computed} }
func (ArgMax) Flops(operands []Type, _ Type) float64 { return perElement(operands[0]) }
func (a ArgMax) channelsLast() Primitive             { return ArgMax{movedAxis(a.Axis)} }

func (a ArgMax) Check(operands []Type, result Type) error {
	if err := checkArity(operands, 1); err != nil {
		return err
	}
	if err := checkAxis(a.Axis, operands[0].Shape); err != nil {
		return err
	}
	return cmp.Or(
		require(result.DType == Int32, "the result must be int32"),
		checkShape("the result", result.Shape, operands[0].Shape.With(a.Axis, 1)),
	)
}
