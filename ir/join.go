package ir

// Join is a scalar 0 that depends on all of its operands.
type Join struct{}

func (Join) Name() string                      { return "join" }
func (Join) Traits() Traits                    { return Traits{Kind: Computed} }
func (Join) Flops([]Type, Type) float64        { return 0 }
func (Join) Check(_ []Type, result Type) error { return checkShape("the result", result.Shape, nil) }
