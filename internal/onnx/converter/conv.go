package converter

import (
	"github.com/eddy/eddy/internal/geometry"
	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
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

// along is the convolution's geometry along the height (side 0) or the width.
func (c *call) along(p ir.Conv, side int) geometry.Convolution {
	return geometry.Convolution{Kernel: c.Operands[1].Shape[2+side], Stride: p.Stride[side], Padding: p.Padding[side], Dilation: p.Dilation[side]}
}

func (c *call) withGeometry(y *model.Value, p ir.Conv) *model.Value {
	return y.With("kernel_shape", []int(c.Operands[1].Shape[2:])).With("group", p.Groups).
		With("strides", p.Stride[:]).With("dilations", p.Dilation[:]).With("pads", append(p.Padding[:], p.Padding[:]...))
}

// convolve cuts off the last rows and columns where, as in a gradient, the result is smaller than the geometry gives.
func (c *call) convolve(p ir.Conv, x, weight *model.Value) *model.Value {
	y := c.withGeometry(x.Do("Conv", weight), p)
	for side, n := range c.out[2:] {
		if c.along(p, side).Outputs(c.x.Shape[2+side]) > n.n {
			y = slice(y, 2+side, 0, n)
		}
	}
	return y
}

// convolveTransposed takes whole strides of output padding, which ONNX Runtime gets wrong, as zeros after the input.
func (c *call) convolveTransposed(p ir.Conv) *model.Value {
	x, extra := c.x.value, make([]int, 2)
	for side, n := range c.out[2:] {
		missing := n.n - c.along(p, side).Inputs(c.x.Shape[2+side])
		extra[side] = missing % p.Stride[side]
		if missing >= p.Stride[side] {
			x = padded(x, 4, 2+side, 0, missing/p.Stride[side])
		}
	}
	return c.withGeometry(x.Do("ConvTranspose", c.Operands[1].value), p).With("output_padding", extra)
}
