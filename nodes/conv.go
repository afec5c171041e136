package nodes

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/op"
)

// ConvOptions has PyTorch's attributes. Stride, Dilation and Groups default to 1.
type ConvOptions struct {
	Stride, Padding, Dilation [2]int
	OutputPadding             [2]int // for ConvTranspose2D
	Groups                    int
}

// Conv2D convolves NCHW images with a weight of shape [outputs, inputs / Groups, height, width]. bias may be nil.
func Conv2D(x, weight, bias *Node, o ConvOptions) (*Node, error) {
	return conv(x, weight, bias, o, false)
}

// ConvTranspose2D is the transpose of [Conv2D]. Its weight has shape [inputs, outputs / Groups, height, width].
func ConvTranspose2D(x, weight, bias *Node, o ConvOptions) (*Node, error) {
	return conv(x, weight, bias, o, true)
}

func conv(x, weight, bias *Node, o ConvOptions, transposed bool) (*Node, error) {
	c := op.Conv{Transposed: transposed, Stride: o.Stride, Padding: o.Padding, Dilation: o.Dilation, OutputPadding: o.OutputPadding, Groups: o.Groups}
	if bias == nil {
		return graph.Apply(c, x, weight)
	}
	return graph.Build(func(in []*expr) *expr {
		y, bias := in[0].Apply(c, in[1]), in[2]
		if y.Err == nil && (bias.Type.DType != y.Type.DType || !slices.Equal(bias.Type.Shape, y.Type.Shape[1:2])) {
			return graph.Failed("%s: the bias must be %v, but is %v", c.Name(), y.Type.Shaped(y.Type.Shape[1:2]), bias.Type)
		}
		return y.Add(bias.Reshape(1, -1, 1, 1))
	}, x, weight, bias)
}

func init() { graph.Register(func(c op.Conv, b backward, arg int) *expr { return b.Adjoint(c, arg) }) }
