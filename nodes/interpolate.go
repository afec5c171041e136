package nodes

import (
	"errors"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// The methods of interpolation.
const (
	Nearest      = op.Nearest
	NearestExact = op.NearestExact
	Bilinear     = op.Bilinear
	Bicubic      = op.Bicubic
	Area         = op.Area
)

// InterpolateOptions says how to resize. Pairs are height, then width.
type InterpolateOptions struct {
	Method op.Method

	// The sources of the output's size. The first that is set is used. Nodes are read at run time, and get no gradient.
	Like          *Node      // images in the same layout, whose size is taken
	Height, Width *Node      // one integer each: Paddle's SizeTensor
	SizeNode      *Node      // two integers: Paddle's OutSize
	ScaleNode     *Node      // one scale, or two
	Scale         [2]float64 // the size is trunc(input × scale), in float32
	Size          [2]int
	PreferSize    bool // puts Size ahead of the scales

	AlignCorners bool // the corner pixels of input and output coincide
	AlignMode    int  // for Bilinear: 0 centres pixels, and 1 aligns the first ones
	Antialias    bool // widens Bilinear and Bicubic when shrinking
	ExactScale   bool // samples at 1/scale, as PyTorch does, not at input/output
	Layout       ir.Layout
}

// Interpolate resizes a batch of images.
func Interpolate(x *Node, o InterpolateOptions) (*Node, error) {
	resize := op.Interpolate{
		Method: o.Method, Size: o.Size, Scale: o.Scale, PreferSize: o.PreferSize, AlignCorners: o.AlignCorners,
		AlignMode: o.AlignMode, Antialias: o.Antialias, ExactScale: o.ExactScale, Layout: o.Layout,
	}
	var sizes []*Node
	switch {
	case o.Like != nil:
		resize.Source = op.FromShape
		sizes = []*Node{o.Like}
	case (o.Height == nil) != (o.Width == nil):
		return nil, errors.New("interpolate: Height and Width must be given together")
	case o.Height != nil:
		resize.Source = op.FromSides
		sizes = []*Node{o.Height, o.Width}
	case o.SizeNode != nil:
		resize.Source = op.FromPair
		sizes = []*Node{o.SizeNode}
	case o.ScaleNode != nil:
		resize.Source = op.FromScale
		sizes = []*Node{o.ScaleNode}
	}
	return graph.Build(func(in []*expr) *expr {
		x, sizes := in[0], in[1:]
		if resize.Source == op.FromShape {
			sizes = []*expr{sizes[0].Shape()}
		}
		return asNumbers(x).Apply(resize, sizes...).Cast(x.Type.DType) // A mask of bools is resized as bytes.
	}, append([]*Node{x}, sizes...)...)
}

func init() { graph.Register(linear[op.Interpolate]) }
