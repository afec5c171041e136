package ir

import (
	"fmt"
)

// Update is a primitive that changes inputs of the program in place. Its result
// is a scalar that serves only to ask for it. Everything else in a run sees the
// inputs as they were before.
type Update interface {
	Primitive
	// Changes is the number of leading operands that are changed.
	Changes() int
}

// Changed returns the operands that v changes in place.
func (v *Value) Changed() []*Value {
	if update, ok := v.Primitive.(Update); ok {
		return v.Operands[:update.Changes()]
	}
	return nil
}

// checkUpdate checks for the changed tensors, one more of their type, and then that many float64 scalars.
func checkUpdate(u Update, operands []Type, scalars int) error {
	tensors := u.Changes() + 1
	if err := checkArity(operands, tensors+scalars); err != nil {
		return err
	}
	for i, t := range operands {
		want := operands[0]
		if i >= tensors {
			want = Type{DType: Float64}
		}
		if !t.Equal(want) {
			return fmt.Errorf("operand %d must be %v", i, want)
		}
	}
	return nil
}
