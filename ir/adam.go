package ir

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
