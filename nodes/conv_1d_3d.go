package nodes

import (
	"cmp"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/op"
)

// Conv1DOptions has PyTorch's attributes. Stride, Dilation and Groups default to 1.
type Conv1DOptions struct {
	Stride, Padding, Dilation int
	OutputPadding             int // for ConvTranspose1D
	Groups                    int
}

// Conv1D convolves signals of shape [N, inputs, length] with a weight of shape [outputs, inputs / Groups, kernel]. bias may be nil.
func Conv1D(x, weight, bias *Node, o Conv1DOptions) (*Node, error) {
	return convolve("conv1d", 3, x, weight, bias, o.asImages(false))
}

// ConvTranspose1D is the transpose of [Conv1D]. Its weight has shape [inputs, outputs / Groups, kernel].
func ConvTranspose1D(x, weight, bias *Node, o Conv1DOptions) (*Node, error) {
	return convolve("conv_transpose1d", 3, x, weight, bias, o.asImages(true))
}

// asImages convolves signals as images of height 1.
func (o Conv1DOptions) asImages(transposed bool) convFormula {
	c := op.Conv{
		Transposed: transposed, Stride: [2]int{1, cmp.Or(o.Stride, 1)}, Dilation: [2]int{1, cmp.Or(o.Dilation, 1)},
		Padding: [2]int{0, o.Padding}, OutputPadding: [2]int{0, o.OutputPadding}, Groups: o.Groups,
	}
	return func(x, weight, bias *expr) *expr {
		return squeezed(biased(unsqueezed(x, 2).Apply(c, unsqueezed(weight, 2)), bias), 2)
	}
}

// Conv3DOptions has PyTorch's attributes. Triples are depth, height and width. Stride, Dilation and Groups default to 1.
type Conv3DOptions struct {
	Stride, Padding, Dilation [3]int
	OutputPadding             [3]int // for ConvTranspose3D
	Groups                    int
}

// Conv3D convolves volumes of shape [N, inputs, depth, height, width] with a weight
// of shape [outputs, inputs / Groups, depth, height, width]. bias may be nil.
func Conv3D(x, weight, bias *Node, o Conv3DOptions) (*Node, error) {
	// The slices under the kernel's depth become channels, so each slice of the result is a convolution of images.
	return convolve("conv3d", 5, x, weight, bias, func(x, weight, bias *expr) *expr {
		planes, depth := o.split("conv3d", weight)
		if err := depth.check(); err != nil {
			return graph.Failed("%w", err)
		}
		if o.OutputPadding != [3]int{} {
			return graph.Failed("OutputPadding %v is for a transposed convolution", o.OutputPadding)
		}
		count := depth.count(lengthOf(x, 2))
		padded := x.Apply(op.Pad{Margins: [][2]int{depth.margin(), {}, {}}})
		stacked := regrouped(selected(padded, 2, depth.places(count)), 1, 3, lengthOf(x, 1).Scale(float64(depth.kernel)), count)
		y := biased(slicesAsImages(stacked).Apply(planes, merged(depth.fixing(weight), 1, 3)), bias)
		return imagesAsSlices(y, lengthOf(x, 0), count)
	})
}

// ConvTranspose3D is the transpose of [Conv3D]. Its weight has shape [inputs, outputs / Groups, depth, height, width].
func ConvTranspose3D(x, weight, bias *Node, o Conv3DOptions) (*Node, error) {
	return convolve("conv_transpose3d", 5, x, weight, bias, func(x, weight, bias *expr) *expr {
		planes, depth := o.split("conv_transpose3d", weight)
		if err := depth.check(); err != nil {
			return graph.Failed("%w", err)
		}
		extra := o.OutputPadding[0]
		if extra < 0 || extra >= max(depth.stride, depth.dilation) {
			return graph.Failed("OutputPadding %v must be at least 0, and less than Stride or Dilation", o.OutputPadding)
		}
		planes.Transposed = true
		count, kernel := lengthOf(x, 2), fixedLengths(depth.kernel)
		stacked := imagesAsSlices(slicesAsImages(x).Apply(planes, merged(depth.fixing(weight), 1, 3)), lengthOf(x, 0), count)
		stacked = regrouped(stacked, 1, 3, lengthOf(stacked, 1).Div(kernel), count.Mul(kernel))
		padded := count.Shift(-1).Scale(float64(depth.stride)).Shift(float64(depth.extent() + extra))
		y := scattered(stacked, 2, depth.places(count), padded)
		return biased(depth.unpadded(y, 2, padded.Shift(float64(-2*depth.padding))), bias)
	})
}

// split separates the convolution of each slice from the kernel's geometry in depth.
func (o Conv3DOptions) split(name string, weight *expr) (op.Conv, slidingWindow) {
	stride, dilation := cmp.Or(o.Stride, [3]int{1, 1, 1}), cmp.Or(o.Dilation, [3]int{1, 1, 1})
	planes := op.Conv{
		Stride: [2]int(stride[1:]), Padding: [2]int(o.Padding[1:]), Dilation: [2]int(dilation[1:]),
		OutputPadding: [2]int(o.OutputPadding[1:]), Groups: o.Groups,
	}
	return planes, slidingWindow{name, weight.Type.Shape[2], stride[0], o.Padding[0], dilation[0]}
}

// fixing is the weight of a volume's convolution, which must keep the depth that it was built with.
func (w slidingWindow) fixing(weight *expr) *expr {
	return required(weight, lengthOf(weight, 2), fixedLengths(w.kernel), w.operator, "the kernel has depth %d, but was built with %d")
}

// slicesAsImages turns [N, C, D, H, W] into [N*D, C, H, W]. It goes by way of channels-last, so the second
// transposition cancels against the one that a convolution needs.
func slicesAsImages(x *expr) *expr {
	return transposed(merged(transposed(x, 0, 2, 3, 4, 1), 0, 2), 0, 3, 1, 2)
}

// imagesAsSlices is the inverse of [slicesAsImages].
func imagesAsSlices(images, batch, depth *expr) *expr {
	return transposed(regrouped(transposed(images, 0, 2, 3, 1), 0, 1, batch, depth), 0, 4, 1, 2, 3)
}

// convFormula is a convolution whose bias may be nil.
type convFormula func(x, weight, bias *expr) *expr

// convolve adds a convolution whose input and weight have that many axes.
func convolve(name string, axes int, x, weight, bias *Node, formula convFormula) (*Node, error) {
	return buildOptional(func(in []*expr) *expr {
		x, weight, bias := in[0], in[1], in[2]
		if x == nil || weight == nil {
			return graph.Failed("%s: x or the weight is nil", name)
		}
		if rank(x) != axes || rank(weight) != axes {
			return graph.Failed("%s: x and the weight must have %d axes, but have shapes %v and %v", name, axes, x.Type.Shape, weight.Type.Shape)
		}
		y := formula(x, weight, bias)
		if y.Err != nil {
			return graph.Failed("%s of %v with the weight %v: %w", name, x.Type.Shape, weight.Type.Shape, y.Err)
		}
		return y
	}, x, weight, bias)
}

// biased adds a vector along the channels, unless it is nil.
func biased(y, bias *expr) *expr {
	if bias == nil || y.Err != nil {
		return y
	}
	if bias.Type.DType != y.Type.DType || !slices.Equal(bias.Type.Shape, y.Type.Shape[1:2]) {
		return graph.Failed("the bias must be %v, but is %v", y.Type.Shaped(y.Type.Shape[1:2]), bias.Type)
	}
	return y.Add(onAxis(bias, 1, rank(y)))
}
