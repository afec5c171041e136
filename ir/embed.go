package ir

// Embed puts its operand into a box of a tensor of zeros.
type Embed struct{ Box }

func (Embed) Name() string                     { return "embed" }
func (Embed) Traits() Traits                   { return Traits{Kind: Computed} }
func (Embed) Flops([]Type, Type) float64       { return 0 }
func (e Embed) Adjoint(int) (Primitive, []int) { return Crop(e), gradientOnly }
func (e Embed) channelsLast() Primitive        { return Embed{e.moved()} }

func (e Embed) Check(operands []Type, result Type) error {
	if err := checkAlike(operands, 1, result); err != nil {
		return err
	}
	return e.check(operands[0].Shape, result.Shape)
}
