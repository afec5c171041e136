package ir

import (
	"cmp"
	"errors"
	"fmt"
)

// ConvRole names one of the three tensors of a convolution.
type ConvRole uint8

// Each role is found from the other two, which are the operands.
const (
	ConvOutput ConvRole = iota // from (input, weight)
	ConvInput                  // from (output, weight): a transposed convolution
	ConvWeight                 // from (input, output)
)

// Conv is a convolution or one of its two gradients. The weight has the shape
// [output channels, input channels / Groups, height, width].
type Conv struct {
	Find                      ConvRole
	Stride, Padding, Dilation [2]int
	Groups                    int
	Layout                    Layout

	Bias       bool  // a third operand, one value a channel, is added to the result
	Activation *Gate // and then this leaky ReLU is applied
}

func (c Conv) Name() string   { return [...]string{"conv", "conv_input", "conv_weight"}[c.Find] }
func (c Conv) Traits() Traits { return Traits{Kind: Computed, PrefersChannelsLast: c.Layout == NCHW} }

func (c Conv) String() string {
	text := fmt.Sprintf("{Stride:%v Padding:%v Dilation:%v Groups:%d Layout:%v", c.Stride, c.Padding, c.Dilation, c.Groups, c.Layout)
	if c.Activation != nil {
		text += fmt.Sprintf(" Activation:%+v", *c.Activation)
	}
	return text + "}"
}

// byRole sorts the tensors by their roles.
func (c Conv) byRole(operands []Type, result Type) (input, weight, output Shape) {
	switch c.Find {
	case ConvInput:
		return result.Shape, operands[1].Shape, operands[0].Shape
	case ConvWeight:
		return operands[0].Shape, result.Shape, operands[1].Shape
	}
	return operands[0].Shape, operands[1].Shape, result.Shape
}

func (c Conv) Flops(operands []Type, result Type) float64 {
	_, weight, output := c.byRole(operands, result)
	return 2 * float64(output.Size()) * float64(weight[1:].Size())
}

func (c Conv) Check(operands []Type, result Type) error {
	count := 2
	if c.Bias {
		count++
	}
	if err := checkAlike(operands, count, result); err != nil {
		return err
	}
	if err := checkImages(operands[:2], 2, result); err != nil {
		return err
	}
	if min(c.Groups, c.Stride[0], c.Stride[1], c.Dilation[0], c.Dilation[1]) < 1 {
		return errors.New("Groups, Stride and Dilation must be positive")
	}
	input, weight, output := c.byRole(operands, result)
	in, out := c.Layout.Images(input), c.Layout.Images(output)
	for axis := range 2 {
		// The last window starts this far before the last place at which one would fit. Output padding can make that up to a dilation.
		slack := in.Size()[axis] + 2*c.Padding[axis] - (weight[2+axis]-1)*c.Dilation[axis] - 1 - (out.Size()[axis]-1)*c.Stride[axis]
		if slack < 0 || slack >= max(c.Stride[axis], c.Dilation[axis]) {
			return fmt.Errorf("images of size %v do not give size %v", in.Size(), out.Size())
		}
	}
	return cmp.Or(
		require(in.N == out.N, "the batches differ"),
		require(in.C == weight[1]*c.Groups && out.C == weight[0] && out.C%c.Groups == 0, "the weight does not fit the channels"),
		require(!c.Bias || operands[2].Shape.Size() == c.Layout.Images(result.Shape).C, "the bias does not fit the channels"),
	)
}

// Adjoint holds for a convolution and for a transposed one.
func (c Conv) Adjoint(i int) (Primitive, []int) {
	operands := []int{0, 1}
	switch {
	case i == 0 && c.Find == ConvOutput:
		c.Find = ConvInput
	case i == 0:
		c.Find = ConvOutput
	case c.Find == ConvOutput:
		c.Find = ConvWeight
	default:
		c.Find = ConvWeight
		operands = []int{1, 0}
	}
	return c, operands
}

func (c Conv) channelsLast() Primitive {
	moved := c
	moved.Layout = NHWC
	return ifNCHW(c.Layout, moved)
}

// IsFilter reports whether an operand, or the [Result], is a convolution's
// weight: a tensor of rank 4 that is no image and has no layout.
func IsFilter(p Primitive, position int) bool {
	conv, ok := p.(Conv)
	if !ok {
		return false
	}
	return position == [...]int{ConvOutput: 1, ConvInput: 1, ConvWeight: Result}[conv.Find]
}
