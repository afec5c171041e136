package ir

import (
	"cmp"
)

// Reduce folds its operand with Add, Max or Min along every axis on which the
// result, raised to the same rank, has length 1.
type Reduce struct{ Fold Binary }

func (r Reduce) Name() string                        { return "reduce_" + r.Fold.Name() }
func (Reduce) Traits() Traits                        { return Traits{Kind: Computed} }
func (Reduce) Flops(operands []Type, _ Type) float64 { return perElement(operands[0]) }
func (r Reduce) channelsLast() Primitive             { return r }

// Adjoint holds for a sum only.
func (Reduce) Adjoint(int) (Primitive, []int) { return Broadcast{}, gradientOnly }

func (r Reduce) Check(operands []Type, result Type) error {
	if err := checkAlike(operands, 1, result); err != nil {
		return err
	}
	return cmp.Or(
		require(r.Fold == Add || r.Fold == Max || r.Fold == Min, "it folds with Add, Max or Min only"),
		require(Broadcasts(result.Shape, operands[0].Shape), "the result does not broadcast to the operand"),
	)
}
