package ir

import (
	"errors"
)

// EmbedSum adds each operand into its box of a tensor of zeros. It is the gradient
// of many slices of one tensor, at the cost of the slices and not of as many whole tensors.
type EmbedSum struct{ Boxes []Box }

func (EmbedSum) Name() string   { return "embed_sum" }
func (EmbedSum) Traits() Traits { return Traits{Kind: Computed} }

func (EmbedSum) Flops(operands []Type, _ Type) (flops float64) {
	for _, t := range operands {
		flops += perElement(t)
	}
	return flops
}

func (e EmbedSum) Check(operands []Type, result Type) error {
	if len(e.Boxes) == 0 {
		return errors.New("it has no box")
	}
	if err := checkAlike(operands, len(e.Boxes), result); err != nil {
		return err
	}
	for i, box := range e.Boxes {
		if err := box.check(operands[i].Shape, result.Shape); err != nil {
			return err
		}
	}
	return nil
}

func (e EmbedSum) Expand(into *Program, v *Value) []*Value {
	sum := into.Append(v.Origin, Embed{e.Boxes[0]}, v.Type, v.Operands[0])
	for i := 1; i < len(e.Boxes); i++ {
		sum = into.Append(v.Origin, Add, v.Type, sum, into.Append(v.Origin, Embed{e.Boxes[i]}, v.Type, v.Operands[i]))
	}
	return []*Value{sum}
}
