package op

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eddy/eddy/internal/geometry"
	"github.com/eddy/eddy/ir"
)

// scalarShape stands for a scalar's shape. The true one is an empty vector, but most gradients take
// a scalar's shape, and Gorgonia's machines, which must run those, cannot read an empty tensor's data.
const scalarShape = 0

// ShapeOf is its argument's shape, as an int32 vector. For a scalar it is a scalar 0.
type ShapeOf struct{}

func (ShapeOf) Name() string { return "shape_of" }

func (ShapeOf) Lower(args []Arg) (Call, error) {
	if err := arity(args, 1); err != nil {
		return Call{}, err
	}
	shape := args[0].Shape
	if len(shape) == 0 {
		return literal(ir.TensorOf(ir.Type{DType: ir.Int32}, scalarShape)), nil
	}
	lengths := make([]float64, len(shape))
	for i, n := range shape {
		lengths[i] = float64(n)
	}
	return literal(ir.TensorOf(ir.Type{DType: ir.Int32, Shape: ir.Shape{len(shape)}}, lengths...)), nil
}

// Count takes a shape, and is the product of some of its lengths, as a scalar.
type Count struct {
	Axes  []int
	DType ir.DType
}

func (Count) Name() string { return "count" }

func (c Count) Lower(args []Arg) (Call, error) {
	if err := arity(args, 1); err != nil {
		return Call{}, err
	}
	shape, readErr := args[0].shape()
	_, err := axisSet(c.Axes, len(shape))
	counted, _ := geometry.Split(shape, c.Axes)
	return literal(ir.TensorOf(ir.Type{DType: c.DType}, float64(counted.Size()))), cmp.Or(readErr, err)
}

// Reshape gives x another shape: Shape, or that which a second argument holds.
// One length may be -1, and is then whatever makes the sizes agree.
type Reshape struct {
	Shape []int
	// PerSample says that the first axis stays, so that a length of -1 is defined even for an empty batch.
	PerSample bool
}

func (Reshape) Name() string { return "reshape" }

func (r Reshape) Lower(args []Arg) (Call, error) {
	wanted, err := r.wanted(args)
	if err != nil {
		return Call{}, err
	}
	if len(wanted) > ir.MaxRank {
		return Call{}, wanted.Check()
	}
	from, shape := args[0].Shape, slices.Clone(wanted)
	if r.PerSample && min(len(from), len(shape)) > 0 {
		inferLength(shape[1:], from[1:].Size())
	} else {
		inferLength(shape, from.Size())
	}
	if shape.Check() != nil || shape.Size() != from.Size() {
		return Call{}, fmt.Errorf("the %d elements of %v do not fill %v", from.Size(), from, wanted)
	}
	return NewCall(ir.Reshape{}, args[0].Shaped(shape), 1), nil
}

func (r Reshape) wanted(args []Arg) (ir.Shape, error) {
	if len(args) == 2 {
		return args[1].shape()
	}
	return r.Shape, arity(args, 1)
}

// inferLength replaces a length of -1 by that which gives the shape a size. It leaves the -1 if the other lengths do not decide it.
func inferLength(shape ir.Shape, size int) {
	if axis := slices.Index(shape, -1); axis >= 0 {
		if others := shape.With(axis, 1); others.Check() == nil && !others.IsEmpty() {
			shape[axis] = size / others.Size()
		}
	}
}

// Squeeze removes axes of length 1.
type Squeeze struct{ Axes []int }

func (Squeeze) Name() string { return "squeeze" }

func (s Squeeze) Lower(args []Arg) (Call, error) {
	if err := arity(args, 1); err != nil {
		return Call{}, err
	}
	x := args[0].Shape
	removed, err := axisSet(s.Axes, len(x))
	if err != nil {
		return Call{}, err
	}
	for axis, n := range x {
		if removed[axis] && n != 1 {
			return Call{}, fmt.Errorf("axis %d of %v has length %d, not 1", axis, x, n)
		}
	}
	_, shape := geometry.Split(x, s.Axes)
	return NewCall(ir.Reshape{}, args[0].Shaped(shape), 1), nil
}

// Unsqueeze adds axes of length 1, at the listed places of the result.
type Unsqueeze struct{ Axes []int }

func (Unsqueeze) Name() string { return "unsqueeze" }

func (u Unsqueeze) Lower(args []Arg) (Call, error) {
	if err := arity(args, 1); err != nil {
		return Call{}, err
	}
	x := args[0].Shape
	rank := len(x) + len(u.Axes)
	if rank > ir.MaxRank {
		return Call{}, make(ir.Shape, rank).Check()
	}
	if _, err := axisSet(u.Axes, rank); err != nil {
		return Call{}, err
	}
	return NewCall(ir.Reshape{}, args[0].Shaped(geometry.Insert(x, u.Axes, 1)), 1), nil
}

// Transpose is [ir.Transpose], whose axes may count from the end.
type Transpose ir.Transpose

func (Transpose) Name() string { return "transpose" }

func (t Transpose) Lower(args []Arg) (Call, error) {
	if err := arity(args, 1); err != nil {
		return Call{}, err
	}
	rank := len(args[0].Shape)
	if _, err := axisSet(t.Order, rank); err != nil || len(t.Order) != rank {
		return Call{}, fmt.Errorf("the order %v must list each axis of %v once", t.Order, args[0].Shape)
	}
	order := make([]int, rank)
	for i, axis := range t.Order {
		order[i] = (axis + rank) % rank
	}
	return NewCall(ir.Transpose{Order: order}, args[0].Shaped(ir.Permute(args[0].Shape, order)), 1), nil
}
