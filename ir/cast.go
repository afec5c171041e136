package ir

// Cast converts each element to the result's type. With Checked, an element that this type cannot hold fails the run.
type Cast struct{ Checked bool }

func (Cast) Name() string               { return "cast" }
func (c Cast) Traits() Traits           { return Traits{Kind: Computed, CanFail: c.Checked} }
func (Cast) Flops([]Type, Type) float64 { return 0 }
func (c Cast) channelsLast() Primitive  { return c }

func (Cast) Check(operands []Type, result Type) error {
	if err := checkArity(operands, 1); err != nil {
		return err
	}
	return checkShape("the result", result.Shape, operands[0].Shape)
}
