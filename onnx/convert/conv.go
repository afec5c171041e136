package convert

import (
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/onnx/internal/model"
)

func (c *call) conv(p ir.Conv) *model.Value {
	x, other := c.x.value, c.Operands[1].value
	switch {
	case p.Bias || p.Activation != nil:
		return c.decline()
	case p.Find == ir.ConvOutput:
		return c.convolve(p, x, other)
	case p.Find == ir.ConvInput:
		return c.convolveTransposed(p)
	}
	// The weight's gradient is a convolution in which the batch and the channels, and stride and dilation, change places.
	im, swapped := ir.NCHW.Images(c.x.Shape), x.Transpose(1, 0, 2, 3)
	if p.Groups > 1 {
		swapped = x.Reshape(im.N, p.Groups, -1, im.H*im.W).Transpose(2, 1, 0, 3).Reshape(-1, p.Groups*im.N, im.H, im.W)
	}
	p.Stride, p.Dilation = p.Dilation, p.Stride
	return c.convolve(p, swapped, other.Transpose(1, 0, 2, 3)).Transpose(1, 0, 2, 3)
}

// shrinkage is the kernel's extent along an axis, less the padding.
func (c *call) shrinkage(p ir.Conv, side int) int {
	return (c.Operands[1].Shape[2+side]-1)*p.Dilation[side] + 1 - 2*p.Padding[side]
}

func (c *call) withGeometry(y *model.Value, p ir.Conv, after [2]int) *model.Value {
	return y.With("kernel_shape", []int(c.Operands[1].Shape[2:])).With("group", p.Groups).
		With("strides", p.Stride[:]).With("dilations", p.Dilation[:]).With("pads", append(p.Padding[:], after[:]...))
}

// convolve cuts off the last rows and columns where, as in a gradient, the result is smaller than the geometry gives.
func (c *call) convolve(p ir.Conv, x, weight *model.Value) *model.Value {
	y := c.withGeometry(x.Do("Conv", weight), p, p.Padding)
	for side, n := range c.out[2:] {
		if (c.x.Shape[2+side]-c.shrinkage(p, side))/p.Stride[side]+1 > n.n {
			y = slice(y, 2+side, 0, n)
		}
	}
	return y
}

// convolveTransposed spells out an output padding of a stride or more, which ONNX Runtime gets wrong.
func (c *call) convolveTransposed(p ir.Conv) *model.Value {
	after, extra, zeros := p.Padding, [2]int{}, [2]int{}
	for side, n := range c.out[2:] {
		if extra[side] = n.n - (c.x.Shape[2+side]-1)*p.Stride[side] - c.shrinkage(p, side); extra[side] >= p.Stride[side] {
			after[side], zeros[side], extra[side] = max(after[side]-extra[side], 0), max(extra[side]-after[side], 0), 0
		}
	}
	y := c.withGeometry(c.x.value.Do("ConvTranspose", c.Operands[1].value), p, after).With("output_padding", extra[:])
	if zeros == [2]int{} {
		return y
	}
	return y.Do("Pad", model.Ints(0, 0, 0, 0, 0, 0, zeros[0], zeros[1]))
}
