package ir

// Assign takes (target, value), and overwrites the first with the second.
type Assign struct{}

func (Assign) Name() string                          { return "assign" }
func (Assign) Traits() Traits                        { return Traits{Kind: Computed} }
func (Assign) Flops([]Type, Type) float64            { return 0 }
func (a Assign) Check(operands []Type, _ Type) error { return checkUpdate(a, operands, 0) }
func (Assign) Changes() int                          { return 1 }
