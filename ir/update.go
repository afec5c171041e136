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

// Assign takes (target, value), and overwrites the first with the second.
type Assign struct{}

func (Assign) Name() string                          { return "assign" }
func (Assign) Traits() Traits                        { return Traits{Kind: Computed} }
func (Assign) Flops([]Type, Type) float64            { return 0 }
func (a Assign) Check(operands []Type, _ Type) error { return checkUpdate(a, operands, 0) }
func (Assign) Changes() int                          { return 1 }

// SGD takes (parameter, velocity, gradient, rate, gradient scale), the last two
// float64 scalars. Without momentum there is no velocity.
type SGD struct {
	Momentum, Decay float64
	Nesterov        bool
}

func (SGD) Name() string                          { return "sgd" }
func (SGD) Traits() Traits                        { return Traits{Kind: Computed} }
func (s SGD) Check(operands []Type, _ Type) error { return checkUpdate(s, operands, 2) }

// Flops counts the gradient's scale and the decay, and then a multiply-add for each tensor that changes.
func (s SGD) Flops(operands []Type, _ Type) float64 {
	return float64(3+2*s.Changes()) * perElement(operands[0])
}

func (s SGD) Changes() int {
	if s.Momentum == 0 {
		return 1
	}
	return 2
}

// Adam takes (parameter, mean, variance, gradient, rate, gradient scale, steps
// taken), the last three float64 scalars.
type Adam struct {
	Beta1, Beta2, Epsilon, Decay float64
	Decoupled                    bool // decay shrinks the parameter, not its gradient: AdamW
}

func (Adam) Name() string                          { return "adam" }
func (Adam) Traits() Traits                        { return Traits{Kind: Computed} }
func (a Adam) Check(operands []Type, _ Type) error { return checkUpdate(a, operands, 3) }
func (Adam) Changes() int                          { return 3 }

// Flops counts 3 for the gradient, 3 for the mean, 4 for the variance and 6 for the step.
func (Adam) Flops(operands []Type, _ Type) float64 { return 16 * perElement(operands[0]) }
