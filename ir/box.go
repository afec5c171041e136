package ir

import (
	"errors"
	"fmt"
)

// Box places a small tensor in a large one: along each axis, element i of the
// first is element Start + i*Step of the second.
type Box struct{ Start, Step []int }

func (b Box) moved() Box {
	return Box{Permute(b.Start, ToNHWC.Order), Permute(b.Step, ToNHWC.Order)}
}

// check returns an error unless the small tensor, placed by b, lies within the large one.
func (b Box) check(small, large Shape) error {
	if rank := len(large); len(small) != rank || len(b.Start) != rank || len(b.Step) != rank {
		return errors.New("the box and its tensors differ in rank")
	}
	for axis, n := range small {
		if n > 0 && (b.Start[axis] < 0 || b.Step[axis] < 1 || b.Start[axis]+(n-1)*b.Step[axis] >= large[axis]) {
			return fmt.Errorf("the box leaves shape %v on axis %d", large, axis)
		}
	}
	return nil
}

// Crop takes a box out of its operand.
type Crop struct{ Box }

func (Crop) Name() string                     { return "crop" }
func (Crop) Traits() Traits                   { return Traits{Kind: Computed} }
func (Crop) Flops([]Type, Type) float64       { return 0 }
func (c Crop) Adjoint(int) (Primitive, []int) { return Embed(c), gradientOnly }
func (c Crop) ChannelsLast() Primitive        { return Crop{c.moved()} }

func (c Crop) Check(operands []Type, result Type) error {
	if err := checkAlike(operands, 1, result); err != nil {
		return err
	}
	return c.check(result.Shape, operands[0].Shape)
}

// Embed puts its operand into a box of a tensor of zeros.
type Embed struct{ Box }

func (Embed) Name() string                     { return "embed" }
func (Embed) Traits() Traits                   { return Traits{Kind: Computed} }
func (Embed) Flops([]Type, Type) float64       { return 0 }
func (e Embed) Adjoint(int) (Primitive, []int) { return Crop(e), gradientOnly }
func (e Embed) ChannelsLast() Primitive        { return Embed{e.moved()} }

func (e Embed) Check(operands []Type, result Type) error {
	if err := checkAlike(operands, 1, result); err != nil {
		return err
	}
	return e.check(operands[0].Shape, result.Shape)
}
