package nodes

import (
	"errors"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Arange is the vector that counts from start up to, and without, stop, in stop's element type. Each node holds one
// number, such as a [Length], which is read at run time and gets no gradient. A nil start is 0, and a nil step is 1.
func Arange(start, stop, step *Node) (*Node, error) {
	if stop == nil {
		return nil, errors.New("arange: stop is nil")
	}
	return buildOptional(func(in []*expr) *expr {
		start, stop, step := in[0], in[1], in[2]
		if start == nil {
			start = stop.Scalar(0)
		}
		if step == nil {
			step = stop.Scalar(1)
		}
		return graph.NewExpr(op.Arange{DType: stop.Type.DType}, start, stop, step)
	}, start, stop, step)
}

// buildOptional is [graph.Build] for arguments that may be nil. Their expressions are nil too.
func buildOptional(formula func(in []*expr) *expr, args ...*Node) (*Node, error) {
	var given []*Node
	for _, arg := range args {
		if arg != nil {
			given = append(given, arg)
		}
	}
	return graph.Build(func(in []*expr) *expr {
		all := make([]*expr, len(args))
		for i, arg := range args {
			if arg != nil {
				all[i] = in[0]
				in = in[1:]
			}
		}
		return formula(all)
	}, given...)
}

// Full repeats a scalar, or anything else that broadcasts, to a shape that is read at run time. Each of
// the lengths is an integer scalar, such as a [Length], or a vector of several, such as a [ShapeOf].
func Full(value *Node, lengths ...*Node) (*Node, error) {
	return graph.Build(func(in []*expr) *expr {
		var shape []*expr
		for _, length := range in[1:] {
			if length.Type.DType.IsFloat() || rank(length) > 1 {
				return graph.Failed("full: a length must be an integer scalar or vector, but is %v", length.Type)
			}
			shape = append(shape, length.Cast(ir.Int64).Reshape(length.Type.Shape.Size()))
		}
		if shape == nil {
			return in[0].Reshape()
		}
		return in[0].Apply(op.Broadcast{}, listOf(shape...))
	}, append([]*Node{value}, lengths...)...)
}

// FullLike has x's element type and, whatever is fed, its shape. Every element is the value.
func FullLike(x *Node, value float64) (*Node, error) {
	return build1(x, func(x *expr) *expr { return x.Full(value) })
}

// PixelGrid holds each pixel's own column and row, for NCHW images. It has their element type, and the shape [N, 2, H, W] of a flow.
func PixelGrid(images *Node) (*Node, error) {
	return build1(images, func(x *expr) *expr {
		if rank(x) != 4 {
			return graph.Failed("pixel_grid: the images must have 4 axes (NCHW), but have shape %v", x.Type.Shape)
		}
		plane := listOf(lengthOf(x, 0), fixedLengths(1), lengthsOf(x, 2, 4))
		places := func(axis int) *expr {
			return onAxis(countTo(lengthOf(x, axis)).Cast(x.Type.DType), axis, 4).Apply(op.Broadcast{}, plane)
		}
		return joined(1, places(3), places(2))
	})
}

func init() { graph.Register(constant[op.Arange]) }
