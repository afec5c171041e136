package ir

// Copy is its operand in memory of its own.
type Copy struct{}

func (Copy) Name() string                             { return "copy" }
func (Copy) Traits() Traits                           { return Traits{Kind: Computed} }
func (Copy) Flops([]Type, Type) float64               { return 0 }
func (Copy) Check(operands []Type, result Type) error { return checkSameBytes(operands, result) }
