package nodes

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// ResizeOptions says how [Resize] samples. The zero value is linear, with elements as cells.
type ResizeOptions struct {
	// Length and Scale hold one number each, which is read at run time. Either follows from the other if it is nil.
	Length, Scale *Node

	Filter         op.Filter
	Alignment      op.Alignment
	CubicSlope     float64 // of the cubic filter at distance 1; the default is -0.75
	ExcludeOutside bool    // drops the weights beyond the ends, where the default repeats the end elements
	Antialias      bool    // widens a linear or cubic filter when shrinking
}

// Resize resamples one axis of a tensor of any rank, as ONNX's Resize does. For images, [Interpolate] is faster.
func Resize(x *Node, axis int, o ResizeOptions) (*Node, error) {
	return buildOptional(func(in []*expr) *expr {
		x, length, scale := in[0], in[1], in[2]
		if x == nil || length == nil && scale == nil {
			return graph.Failed("resize: needs x, and a Length or a Scale")
		}
		axis, err := op.Axis(axis, rank(x))
		if err != nil {
			return graph.Failed("resize: %w", err)
		}
		if length == nil {
			length = lengthOf(x, axis).Cast(ir.Float32).Mul(scale.Cast(ir.Float32)).Apply(op.Cast{To: ir.Int64, Checked: true})
		}
		if scale == nil {
			scale = length.Cast(ir.Float64).Div(lengthOf(x, axis).Cast(ir.Float64))
		}
		columns := unsqueezed(merged(merged(x, axis+1, rank(x)), 0, axis), 2)
		resize := op.Resize{Filter: o.Filter, Alignment: o.Alignment, CubicSlope: o.CubicSlope, ExcludeOutside: o.ExcludeOutside, Antialias: o.Antialias}
		y := columns.Apply(resize, length, scale)
		return reshapedTo(y, lengthsOf(x, 0, axis), lengthOf(y, 1), lengthsOf(x, axis+1, rank(x)))
	}, x, o.Length, o.Scale)
}

func init() { graph.Register(linear[op.Resize]) }
