package nodes

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Gather reads x along an axis at the places in index, as PyTorch's gather does. index
// has x's rank, and on the other axes x's length or 1. A place out of range fails the run.
func Gather(x, index *Node, axis int) (*Node, error) {
	return build2(x, index, func(x, index *expr) *expr { return gather(x, index, axis) })
}

// IndexSelect takes the slices of x along an axis that a vector lists, as an embedding does.
func IndexSelect(x, index *Node, axis int) (*Node, error) {
	return build2(x, index, func(x, index *expr) *expr {
		axis, err := op.Axis(axis, len(x.Type.Shape))
		if err != nil || len(index.Type.Shape) != 1 {
			return graph.Failed("index_select: needs an axis of %v and a vector, not %v", x.Type.Shape, index.Type)
		}
		return gather(x, index.Apply(op.Unsqueeze{Axes: slices.Delete(x.Axes(), axis, axis+1)}), axis)
	})
}

func gather(x, index *expr, axis int) *expr {
	if index.Err == nil && index.Type.DType.IsFloat() {
		return graph.Failed("gather: the index must hold integers, but is %v", index.Type)
	}
	return x.Apply(op.Gather{Axis: axis}, index.Cast(ir.Int64))
}

func init() { graph.Register(linear[op.Gather]) }
