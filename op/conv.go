package op

import (
	"cmp"
	"fmt"

	"github.com/eddy/eddy/internal/geometry"
	"github.com/eddy/eddy/ir"
)

// Conv takes (x, weight), and is PyTorch's conv2d, or with Transposed its
// conv_transpose2d, without the bias. Stride, Dilation and Groups default to 1.
type Conv struct {
	Transposed                bool
	Stride, Padding, Dilation [2]int
	OutputPadding             [2]int
	Groups                    int
}

func (c Conv) Name() string {
	if c.Transposed {
		return "conv_transpose2d"
	}
	return "conv2d"
}

func (c Conv) Lower(args []Arg) (Call, error) {
	if err := floats(args, 2); err != nil {
		return Call{}, err
	}
	c.Stride = orOnes(c.Stride)
	c.Dilation = orOnes(c.Dilation)
	c.Groups = cmp.Or(c.Groups, 1)
	if err := cmp.Or(
		images("x", args[0], ir.NCHW), images("the weight", args[1], ir.NCHW),
		pixels("Stride", 1, c.Stride[:]...), pixels("Dilation", 1, c.Dilation[:]...),
		pixels("Padding", 0, c.Padding[:]...), pixels("OutputPadding", 0, c.OutputPadding[:]...),
	); err != nil {
		return Call{}, err
	}
	x, weight := args[0].Shape, args[1].Shape
	if c.Groups < 1 || weight[0]%c.Groups != 0 {
		return Call{}, fmt.Errorf("Groups is %d, which does not divide the first axis of the weight %v", c.Groups, weight)
	}
	conv := ir.Conv{Stride: c.Stride, Padding: c.Padding, Dilation: c.Dilation, Groups: c.Groups}
	in, out := weight[1]*c.Groups, weight[0]
	if c.Transposed {
		conv.Find = ir.ConvInput
		in, out = out, in
	}
	if x[1] != in {
		return Call{}, fmt.Errorf("x %v has %d channels, but the weight %v with Groups %d takes %d", x, x[1], weight, c.Groups, in)
	}
	shape := ir.Shape{x[0], out, 0, 0}
	for axis := range 2 {
		var err error
		if shape[2+axis], err = c.length(axis, x[2+axis], weight[2+axis]); err != nil {
			return Call{}, err
		}
	}
	return NewCall(conv, args[0].Shaped(shape), 2), nil
}

// length is the result's length along one axis.
func (c Conv) length(axis, in, kernel int) (int, error) {
	stride, extra := c.Stride[axis], c.OutputPadding[axis]
	along := geometry.Convolution{Kernel: kernel, Stride: stride, Padding: c.Padding[axis], Dilation: c.Dilation[axis]}
	if !c.Transposed {
		if extra != 0 {
			return 0, fmt.Errorf("OutputPadding %v is for a transposed convolution", c.OutputPadding)
		}
		if in < along.LeastInput() {
			return 0, fmt.Errorf("a kernel of %d with Dilation %v and Padding %v is too large for length %d", kernel, c.Dilation, c.Padding, in)
		}
		out := along.Outputs(in)
		return out, pixels("the output size", 1, out)
	}
	if extra >= max(stride, c.Dilation[axis]) {
		return 0, fmt.Errorf("OutputPadding %v must be less than Stride %v or Dilation %v", c.OutputPadding, c.Stride, c.Dilation)
	}
	out := along.Inputs(in) + extra
	return out, pixels("the output size", 1, out)
}
