package nodes

import (
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Scatter is x with some values written along an axis, at the places in index. The index is as in [Gather], and the
// values broadcast to what that would read. Of several values for one place the last stays, and takes the gradient.
func Scatter(x, index, values *Node, axis int) (*Node, error) {
	return scatter("scatter", x, index, values, axis, func(x, index, values *expr) *expr {
		return x.Apply(op.Put{Axis: axis}, index.Apply(op.Broadcast{}, values.Shape()), values)
	})
}

// ScatterAdd is like [Scatter], but adds every value to its place.
func ScatterAdd(x, index, values *Node, axis int) (*Node, error) {
	return scatter("scatter_add", x, index, values, axis, func(x, index, values *expr) *expr {
		return x.Add(asNumbersOnly("scatter_add", values).Apply(op.Adjoint{Of: op.Gather{Axis: axis}}, index, x.Shape()))
	})
}

// scatter checks the arguments. The formula gets an int64 index, and values that have been broadcast.
func scatter(name string, x, index, values *Node, axis int, formula func(x, index, values *expr) *expr) (*Node, error) {
	return graph.Build(func(in []*expr) *expr {
		x, index, values := in[0], in[1], in[2]
		axis, err := op.Axis(axis, rank(x))
		if err != nil {
			return graph.Failed("%s: %w", name, err)
		}
		if index.Type.DType.IsFloat() || index.Type.DType == ir.Bool || rank(index) != rank(x) {
			return graph.Failed("%s: the index must hold integers, and have as many axes as %v, but is %v", name, x.Type.Shape, index.Type)
		}
		built := x.Type.Shape.With(axis, index.Type.Shape[axis])
		if values.Type.DType != x.Type.DType || !ir.Broadcasts(values.Type.Shape, built) || !ir.Broadcasts(index.Type.Shape, built) {
			return graph.Failed("%s: the index %v and the values %v must broadcast to %v", name, index.Type.Shape, values.Type, x.Type.Shaped(built))
		}
		shape := listOf(lengthsOf(x, 0, axis), lengthOf(index, axis), lengthsOf(x, axis+1, rank(x)))
		return formula(x, index.Cast(ir.Int64), values.Apply(op.Broadcast{}, shape))
	}, x, index, values)
}

// asNumbersOnly refuses bools.
func asNumbersOnly(name string, x *expr) *expr {
	if x.Type.DType == ir.Bool {
		return graph.Failed("%s: needs numbers, not %v; Cast converts it", name, x.Type)
	}
	return x
}

// OneHot adds a last axis with a length of classes, which is 1 at the place that each integer names, and else 0. A place out of range fails the run.
func OneHot(index *Node, classes int, dtype tensor.Dtype) (*Node, error) {
	if err := inRange("one_hot: classes", float64(classes), 1, ir.MaxLength); err != nil {
		return nil, err
	}
	return build1(index, func(index *expr) *expr {
		scalar, err := values.TypeOf(dtype, nil)
		if err != nil {
			return graph.Failed("one_hot: %w", err)
		}
		if index.Type.DType.IsFloat() {
			return graph.Failed("one_hot: the index must hold integers, but is %v", index.Type)
		}
		places := unsqueezed(index.Cast(ir.Int64), -1)
		summed := scalar
		if summed.DType.Size() < 8 { // Every device sums float32, float64 and int64 into places.
			summed.DType = ir.Float32
		}
		ones := graph.Constant(ir.TensorOf(summed, 1)).Apply(op.Broadcast{}, places.Shape())
		shape := listOf(lengthsOf(index, 0, rank(index)), fixedLengths(classes))
		return ones.Apply(op.Adjoint{Of: op.Gather{Axis: -1}}, places, shape).Cast(scalar.DType)
	})
}

func init() {
	graph.Register(func(p op.Put, b backward, arg int) *expr {
		index, put := b.In[1], op.Put{Axis: p.Axis}
		switch {
		case p.Gradient:
			return b.In[0].Full(0).Apply(put, index, b.Grad)
		case arg == 0:
			return b.Grad.Apply(put, index, b.In[2].Full(0))
		}
		return b.Grad.Apply(op.Put{Axis: p.Axis, Gradient: true}, index)
	})
}
