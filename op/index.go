package op

import (
	"fmt"

	"github.com/eddy/eddy/ir"
)

// Gather takes (x, index) of one rank. On the other axes, index has x's length or 1.
type Gather struct{ Axis int }

func (Gather) Name() string { return "gather" }

func (g Gather) Lower(args []Arg) (Call, error) {
	if err := arity(args, 2); err != nil {
		return Call{}, err
	}
	x, index := args[0].Shape, args[1].Shape
	axis, err := Axis(g.Axis, len(x))
	if err != nil {
		return Call{}, err
	}
	if args[1].DType != ir.Int64 || len(index) != len(x) || !ir.Broadcasts(index, x.With(axis, index[axis])) {
		return Call{}, fmt.Errorf("%v cannot index axis %d of %v", args[1].Type, axis, args[0].Type)
	}
	picked := x.With(axis, index[axis])
	if x[axis] == 0 && !picked.IsEmpty() {
		return Call{}, errEmptyAxis(axis, x)
	}
	return NewCall(ir.Gather{Axis: axis}, args[0].Shaped(picked), 2), nil
}

// ArgMax is the int32 place of the first NaN, or else of the first maximum. It leaves the axis with length 1.
type ArgMax ir.ArgMax

func (ArgMax) Name() string { return "arg_max" }

func (a ArgMax) Lower(args []Arg) (Call, error) {
	if err := floats(args, 1); err != nil {
		return Call{}, err
	}
	axis, err := Axis(a.Axis, len(args[0].Shape))
	if err != nil {
		return Call{}, err
	}
	if args[0].Shape[axis] == 0 {
		return Call{}, errEmptyAxis(axis, args[0].Shape)
	}
	return NewCall(ir.ArgMax{Axis: axis}, ir.Type{DType: ir.Int32, Shape: args[0].Shape.With(axis, 1)}, 1), nil
}

// Random takes (counter, shape), and is uniform noise of that shape, as [ir.Random] defines it.
type Random ir.Random

func (Random) Name() string { return "random" }

func (r Random) Lower(args []Arg) (Call, error) {
	if err := arity(args, 2); err != nil {
		return Call{}, err
	}
	shape, err := args[1].shape()
	if !args[0].Equal(ir.Type{DType: ir.Int64}) {
		err = fmt.Errorf("the counter must be an int64 scalar, not %v", args[0].Type)
	}
	return NewCall(ir.Random(r), ir.Type{Shape: shape}, 1), err
}
