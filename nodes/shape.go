package nodes

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// ShapeOf is x's shape at run time, as an int32 vector, which is empty for a scalar.
// Slices of it, and arithmetic on those, can give sizes.
func ShapeOf(x *Node) (*Node, error) {
	return build1(x, func(x *expr) *expr {
		if len(x.Type.Shape) == 0 {
			return graph.Constant(ir.NewTensor(ir.Type{DType: ir.Int32, Shape: ir.Shape{0}}))
		}
		return x.Apply(op.ShapeOf{})
	})
}

// Reshape gives x another shape. One length may be -1, which keeps the node good for any batch size.
func Reshape(x *Node, shape ...int) (*Node, error) {
	return graph.Apply(op.Reshape{Shape: slices.Clone(shape)}, x)
}

// ReshapeTo takes the shape, at run time, from an integer vector.
func ReshapeTo(x, shape *Node) (*Node, error) { return graph.Apply(op.Reshape{}, x, shape) }

// Flatten keeps the first axis, and joins all the others into one.
func Flatten(x *Node) (*Node, error) {
	return build1(x, func(x *expr) *expr { return reshapeSamples(x, -1) })
}

// reshapeSamples keeps the first axis, whatever its length, and gives the rest a shape.
func reshapeSamples(x *expr, shape ...float64) *expr {
	rest := graph.Constant(ir.TensorOf(ir.Type{DType: ir.Int32, Shape: ir.Shape{len(shape)}}, shape...))
	return x.Apply(op.Reshape{PerSample: true}, x.Shape().Apply(op.Slice{End: 1, Step: 1}).Apply(op.Concat{}, rest))
}

// Squeeze removes the listed axes, which have length 1.
func Squeeze(x *Node, axes ...int) (*Node, error) {
	return graph.Apply(op.Squeeze{Axes: slices.Clone(axes)}, x)
}

// Unsqueeze adds axes of length 1, at those places of the result.
func Unsqueeze(x *Node, axes ...int) (*Node, error) {
	return graph.Apply(op.Unsqueeze{Axes: slices.Clone(axes)}, x)
}

// Transpose makes axis order[i] of x axis i of the result.
func Transpose(x *Node, order ...int) (*Node, error) {
	return graph.Apply(op.Transpose{Order: slices.Clone(order)}, x)
}

// reshaped is the gradient rule of an op that changes the shape alone.
func reshaped[O op.Op](_ O, b backward, _ int) *expr {
	return b.Grad.Apply(op.Reshape{}, b.In[0].Shape())
}

func init() {
	graph.Register(reshaped[op.Reshape])
	graph.Register(reshaped[op.Squeeze])
	graph.Register(reshaped[op.Unsqueeze])
	graph.Register(linear[op.Transpose])
}
