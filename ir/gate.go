package ir

// Gate takes two operands that are broadcast. It gives the first where the second is positive
// or NaN, and Slope times the first elsewhere. A slope of 0 gives exactly 0.
// Gate(x, x) is the leaky ReLU, and Gate(g, x) its gradient.
type Gate struct{ Slope float64 }

func (Gate) Name() string                             { return "gate" }
func (Gate) Traits() Traits                           { return Traits{Kind: Computed, Elementwise: true} }
func (Gate) Flops(_ []Type, result Type) float64      { return perElement(result) }
func (Gate) Check(operands []Type, result Type) error { return checkElementwise(operands, 2, result) }
func (g Gate) channelsLast() Primitive                { return g }
