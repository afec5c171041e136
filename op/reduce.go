package op

import (
	"fmt"

	"github.com/eddy/eddy/internal/geometry"
	"github.com/eddy/eddy/ir"
)

// Reduce folds the listed axes with Add, Max or Min, leaving them length 1.
type Reduce struct {
	Fold ir.Binary
	Axes []int
}

func (r Reduce) Name() string { return ir.Reduce{Fold: r.Fold}.Name() }

func (r Reduce) Lower(args []Arg) (Call, error) {
	if err := floats(args, 1); err != nil {
		return Call{}, err
	}
	x := args[0].Shape
	folded, err := axisSet(r.Axes, len(x))
	if err != nil {
		return Call{}, err
	}
	for axis, n := range x {
		if folded[axis] && n == 0 && r.Fold != ir.Add {
			return Call{}, errEmptyAxis(axis, x)
		}
	}
	shape := geometry.Replace(x, r.Axes, func(int) int { return 1 })
	return NewCall(ir.Reduce{Fold: r.Fold}, args[0].Shaped(shape), 1), nil
}

// Broadcast takes (x, shape), and repeats x to that shape.
type Broadcast struct{}

func (Broadcast) Name() string { return "broadcast" }

func (Broadcast) Lower(args []Arg) (Call, error) {
	if err := arity(args, 2); err != nil {
		return Call{}, err
	}
	shape, err := args[1].shape()
	if err == nil && !ir.Broadcasts(args[0].Shape, shape) {
		err = fmt.Errorf("shape %v does not broadcast to %v", args[0].Shape, shape)
	}
	return NewCall(ir.Broadcast{}, args[0].Shaped(shape), 1), err
}

// SumTo takes (x, shape), and sums the axes along which that shape would be broadcast to x's.
type SumTo struct{}

func (SumTo) Name() string { return "sum_to" }

func (SumTo) Lower(args []Arg) (Call, error) {
	if err := arity(args, 2); err != nil {
		return Call{}, err
	}
	shape, err := args[1].shape()
	if err == nil && !ir.Broadcasts(shape, args[0].Shape) {
		err = fmt.Errorf("shape %v does not sum to %v", args[0].Shape, shape)
	}
	return NewCall(ir.Reduce{Fold: ir.Add}, args[0].Shaped(shape), 1), err
}

// Softmax is [ir.Softmax], whose axis may count from the end.
type Softmax ir.Softmax

func (Softmax) Name() string { return "softmax" }

func (s Softmax) Lower(args []Arg) (Call, error) {
	if err := floats(args, 1); err != nil {
		return Call{}, err
	}
	axis, err := Axis(s.Axis, len(args[0].Shape))
	return NewCall(ir.Softmax{Axis: axis, Log: s.Log}, args[0].Type, 1), err
}
