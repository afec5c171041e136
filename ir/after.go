package ir

// After is its first operand, once the others have been computed. It moves no data.
type After struct{}

func (After) Name() string               { return "after" }
func (After) Traits() Traits             { return Traits{Kind: Aliased} }
func (After) Flops([]Type, Type) float64 { return 0 }

func (After) Check(operands []Type, result Type) error {
	return require(len(operands) > 0 && operands[0].Equal(result), "the result must have the first operand's type")
}
