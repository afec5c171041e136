package nodes

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// PadBy adds zeros before and after an axis. Each margin is a node with one integer, which is read at run time. A negative one cuts x short.
func PadBy(x *Node, axis int, before, after *Node) (*Node, error) {
	return graph.Build(func(in []*expr) *expr {
		x, zero := in[0], fixedLengths(0)
		axis, err := op.Axis(axis, rank(x))
		if err != nil {
			return graph.Failed("pad_by: %w", err)
		}
		for _, margin := range in[1:] {
			if margin.Type.DType.IsFloat() || margin.Type.Shape.Size() != 1 {
				return graph.Failed("pad_by: a margin must be one integer, but is %v", margin.Type)
			}
		}
		before, after := in[1].Cast(ir.Int64).Reshape(1), in[2].Cast(ir.Int64).Reshape(1)
		length, narrow := lengthOf(x, axis), op.Narrow{Axis: axis}
		start := before.Zip(ir.Max, zero)
		shape := listOf(lengthsOf(x, 0, axis), start.Add(length).Add(after.Zip(ir.Max, zero)), lengthsOf(x, axis+1, rank(x)))
		padded := x.Apply(op.Adjoint{Of: narrow}, start, length, shape)
		return padded.Apply(narrow, start.Sub(before), before.Add(length).Add(after))
	}, x, before, after)
}
