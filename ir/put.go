package ir

import "cmp"

// Put takes (x, index, values), and is x with the values written along an axis at the int64 places in index, which has
// their shape. Of several values for one place the last stays. A place out of range fails the run.
//
// With Gradient it takes (x, index), and reads x at those places. A value that a later one would overwrite reads 0.
type Put struct {
	Axis     int
	Gradient bool
}

func (Put) Name() string               { return "put" }
func (Put) Traits() Traits             { return Traits{Kind: Computed, CanFail: true} }
func (Put) Flops([]Type, Type) float64 { return 0 }

func (p Put) Check(operands []Type, result Type) error {
	if p.Gradient {
		return Put{Axis: p.Axis}.checkTensors(append(operands[:len(operands):len(operands)], result))
	}
	if err := p.checkTensors(operands); err != nil {
		return err
	}
	return require(result.Equal(operands[0]), "the result must have the first operand's type")
}

// checkTensors checks the types of x, the index and the values.
func (p Put) checkTensors(tensors []Type) error {
	if err := checkArity(tensors, 3); err != nil {
		return err
	}
	x, index, values := tensors[0], tensors[1], tensors[2]
	if err := cmp.Or(checkAxis(p.Axis, x.Shape), checkAxis(p.Axis, values.Shape)); err != nil {
		return err
	}
	return cmp.Or(
		require(values.Equal(x.Shaped(x.Shape.With(p.Axis, values.Shape[p.Axis]))), "the values differ from x beside the axis"),
		require(index.Equal(Type{Int64, values.Shape}), "the index must be int64, and have the values' shape"),
	)
}
