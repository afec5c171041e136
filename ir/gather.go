package ir

import (
	"cmp"
)

// Gather takes (x, index), and reads x along an axis at the int64 places in
// index, which is broadcast to the result. With Scatter it adds x's elements
// into those places of a tensor of zeros. A place out of range fails the run.
type Gather struct {
	Axis    int
	Scatter bool
}

func (Gather) Name() string                     { return "gather" }
func (Gather) Traits() Traits                   { return Traits{Kind: Computed, CanFail: true} }
func (Gather) Flops([]Type, Type) float64       { return 0 }
func (g Gather) Adjoint(int) (Primitive, []int) { return Gather{g.Axis, !g.Scatter}, []int{0, 1} }
func (g Gather) channelsLast() Primitive        { return Gather{movedAxis(g.Axis), g.Scatter} }

func (g Gather) Check(operands []Type, result Type) error {
	if err := checkArity(operands, 2); err != nil {
		return err
	}
	source, picked, index := operands[0].Shape, result.Shape, operands[1]
	if g.Scatter {
		source, picked = picked, source
	}
	if err := cmp.Or(checkAxis(g.Axis, source), checkAxis(g.Axis, picked)); err != nil {
		return err
	}
	return cmp.Or(
		checkShape("what is picked", picked, source.With(g.Axis, picked[g.Axis])),
		require(index.DType == Int64 && Broadcasts(index.Shape, picked), "the index must be int64, and broadcast to what is picked"),
	)
}
