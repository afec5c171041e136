package ir

// Input is a tensor that is bound to a slot of the program for each run.
type Input struct{ Slot int }

func (Input) Name() string                        { return "input" }
func (Input) Traits() Traits                      { return Traits{Kind: Bound} }
func (Input) Flops([]Type, Type) float64          { return 0 }
func (Input) Check(operands []Type, _ Type) error { return checkArity(operands, 0) }
