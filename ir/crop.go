package ir

// Crop takes a box out of its operand.
type Crop struct{ Box }

func (Crop) Name() string                     { return "crop" }
func (Crop) Traits() Traits                   { return Traits{Kind: Computed} }
func (Crop) Flops([]Type, Type) float64       { return 0 }
func (c Crop) Adjoint(int) (Primitive, []int) { return Embed(c), gradientOnly }
func (c Crop) channelsLast() Primitive        { return Crop{c.moved()} }

func (c Crop) Check(operands []Type, result Type) error {
	if err := checkAlike(operands, 1, result); err != nil {
		return err
	}
	return c.check(result.Shape, operands[0].Shape)
}
