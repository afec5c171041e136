package nodes

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// The ways in which [GridSample] interpolates.
const (
	SampleBilinear = ir.SampleBilinear
	SampleNearest  = ir.SampleNearest
	SampleBicubic  = ir.SampleBicubic
)

// What [GridSample] finds outside an image.
const (
	OutsideZeros      = ir.OutsideZeros
	OutsideBorder     = ir.OutsideBorder
	OutsideReflection = ir.OutsideReflection
)

// GridSampleOptions has PyTorch's attributes, and its defaults: bilinear, with zeros outside.
type GridSampleOptions struct {
	Mode         ir.SampleMode
	Padding      ir.SamplePadding
	AlignCorners bool // -1 and 1 are the centres of the corner pixels, not the image's outer edges
}

// GridSample interpolates NCHW images at the positions in a grid of shape [N, height, width, 2], as
// PyTorch's grid_sample does. A position is x and then y, each running from -1 to 1 across the image.
func GridSample(x, grid *Node, o GridSampleOptions) (*Node, error) {
	sample := op.GridSample{Mode: o.Mode, Padding: o.Padding}
	if o.AlignCorners {
		sample.Coordinates = ir.UnitCorners
	}
	return build2(x, grid, func(x, grid *expr) *expr {
		if rank(grid) != 4 {
			return graph.Failed("grid_sample: the grid must have shape [N height width 2], but has %v", grid.Type.Shape)
		}
		return x.Apply(sample, transposed(grid, ir.ToNCHW.Order...))
	})
}

// WarpOptions says what lies outside the image.
type WarpOptions struct {
	Border bool // the nearest edge pixel, not zero
}

// Warp samples NCHW images bilinearly at (column + flow[:, 0], row + flow[:, 1]), in pixels.
func Warp(x, flow *Node, o WarpOptions) (*Node, error) {
	sample := op.GridSample{Coordinates: ir.Displacement}
	if o.Border {
		sample.Padding = ir.OutsideBorder
	}
	return graph.Apply(sample, x, flow)
}

func init() {
	graph.Register(func(s op.GridSample, b backward, arg int) *expr {
		switch {
		case arg == 0:
			return b.Adjoint(s, 0)
		case s.Mode == ir.SampleNearest:
			return b.In[1].Full(0)
		}
		return b.In[0].Apply(op.GridGrad(s), b.In[1], b.Grad)
	})
	// Each component of the grid's gradient is the incoming gradient times a sample that is differentiated once more, summed over channels.
	graph.Register(func(s op.GridGrad, b backward, arg int) *expr {
		var terms [2]*expr
		for component := range terms {
			slope := op.GridSample(s)
			slope.Order[component]++
			weight := b.Grad.Apply(op.Slice{Axis: 1, Start: component, End: component + 1, Step: 1})
			if arg == 2 {
				terms[component] = graph.NewExpr(slope, b.In[:2]...).Mul(weight)
			} else {
				terms[component] = backward{In: b.In[:2], Grad: b.In[2].Mul(weight)}.Gradient(slope, arg)
			}
		}
		return terms[0].Add(terms[1])
	})
}
