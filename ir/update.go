package ir

// Update is a primitive that changes inputs of the program in place. Its result
// is a scalar that serves only to ask for it. Everything else in a run sees the
// inputs as they were before.
type Update interface {
	Primitive
	// Changes is the number of leading operands that are changed.
	Changes() int
}

// Assign takes (target, value), and overwrites the first with the second.
type Assign struct{}

// SGD takes (parameter, velocity, gradient, rate, gradient scale), the last two
// float64 scalars. Without momentum there is no velocity.
type SGD struct {
	Momentum, Decay float64
	Nesterov        bool
}

// Adam takes (parameter, mean, variance, gradient, rate, gradient scale, steps
// taken), the last three float64 scalars.
type Adam struct {
	Beta1, Beta2, Epsilon, Decay float64
	Decoupled                    bool // decay shrinks the parameter, not its gradient: AdamW
}

// Join is a scalar 0 that depends on all of its operands.
type Join struct{}

func (Assign) Name() string { return "assign" }
func (SGD) Name() string    { return "sgd" }
func (Adam) Name() string   { return "adam" }
func (Join) Name() string   { return "join" }

func (Assign) Changes() int { return 1 }
func (Adam) Changes() int   { return 3 }

func (s SGD) Changes() int {
	if s.Momentum == 0 {
		return 1
	}
	return 2
}

// Changed returns the operands that v changes in place.
func (v *Value) Changed() []*Value {
	if update, ok := v.Primitive.(Update); ok {
		return v.Operands[:update.Changes()]
	}
	return nil
}
