package ir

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
