package ir

// Broadcast repeats its operand to the result's shape.
type Broadcast struct{}

func (Broadcast) Name() string               { return "broadcast" }
func (Broadcast) Traits() Traits             { return Traits{Kind: Computed} }
func (Broadcast) Flops([]Type, Type) float64 { return 0 }
func (Broadcast) Check(operands []Type, result Type) error {
	return checkElementwise(operands, 1, result)
}
func (Broadcast) Adjoint(int) (Primitive, []int) { return Reduce{Add}, gradientOnly }
func (b Broadcast) channelsLast() Primitive      { return b }
