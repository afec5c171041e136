package op

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// corner is the box that starts at the first element and skips nothing.
func corner(rank int) ir.Box {
	return ir.Box{Start: make([]int, rank), Step: slices.Repeat([]int{1}, rank)}
}

// Slice takes every Step-th element from Start up to End along an axis. As in
// Python, a negative bound counts from the end, and bounds are clamped.
type Slice struct{ Axis, Start, End, Step int }

func (Slice) Name() string { return "slice" }

func (s Slice) Lower(args []Arg) (Call, error) {
	if err := arity(args, 1); err != nil {
		return Call{}, err
	}
	shape := args[0].Shape
	axis, err := Axis(s.Axis, len(shape))
	if err != nil {
		return Call{}, err
	}
	clamp := func(bound int) int {
		if bound < 0 {
			return max(bound+shape[axis], 0)
		}
		return min(bound, shape[axis])
	}
	start, end := clamp(s.Start), clamp(s.End)
	if s.Step < 1 {
		return Call{}, fmt.Errorf("the step must be positive, but is %d", s.Step)
	}
	span := max(end-start, 0)
	box := corner(len(shape))
	box.Start[axis] = start
	box.Step[axis] = min(s.Step, max(span, 1))
	return NewCall(ir.Crop{Box: box}, args[0].Shaped(shape.With(axis, intmath.CeilDiv(span, box.Step[axis]))), 1), nil
}

// CropTo takes (x, shape), and cuts the listed axes of x to that shape's lengths.
type CropTo struct{ Axes []int }

func (CropTo) Name() string { return "crop" }

func (c CropTo) Lower(args []Arg) (Call, error) {
	shape, err := resized(args, c.Axes, "cut", +1)
	if err != nil {
		return Call{}, err
	}
	return NewCall(ir.Crop{Box: corner(len(shape))}, args[0].Shaped(shape), 1), nil
}

// PadTo takes (x, shape), and adds zeros to the ends of the listed axes of x to give them that shape's lengths.
type PadTo CropTo

func (PadTo) Name() string { return "pad" }

func (p PadTo) Lower(args []Arg) (Call, error) {
	shape, err := resized(args, p.Axes, "padded", -1)
	if err != nil {
		return Call{}, err
	}
	return NewCall(ir.Embed{Box: corner(len(shape))}, args[0].Shaped(shape), 1), nil
}

// resized takes (x, shape), and is x's shape with the listed axes of the other. No length may change with the refused sign.
func resized(args []Arg, axes []int, verb string, refused int) (ir.Shape, error) {
	if err := arity(args, 2); err != nil {
		return nil, err
	}
	shape := slices.Clone(args[0].Shape)
	like, readErr := args[1].shape()
	listed, err := axisSet(axes, len(shape))
	if err := cmp.Or(readErr, err); err != nil {
		return nil, err
	}
	for axis, is := range listed {
		if len(like) != len(shape) || is && cmp.Compare(like[axis], shape[axis]) == refused {
			return nil, fmt.Errorf("axes %v of %v cannot be %s to those of %v", axes, args[0].Shape, verb, like)
		}
		if is {
			shape[axis] = like[axis]
		}
	}
	return shape, nil
}

// Concat joins its arguments along an axis.
type Concat struct{ Axis int }

func (Concat) Name() string { return "concat" }

func (c Concat) Lower(args []Arg) (Call, error) {
	if len(args) == 0 {
		return Call{}, errors.New("there is nothing to join")
	}
	first := args[0].Shape
	axis, err := Axis(c.Axis, len(first))
	if err := cmp.Or(err, alike(args...)); err != nil {
		return Call{}, err
	}
	length := 0
	for _, a := range args {
		if len(a.Shape) != len(first) || !slices.Equal(a.Shape.With(axis, 0), first.With(axis, 0)) {
			return Call{}, fmt.Errorf("shapes %v and %v differ beside axis %d", first, a.Shape, axis)
		}
		length += a.Shape[axis]
	}
	return NewCall(ir.Concat{Axis: axis}, args[0].Shaped(first.With(axis, length)), len(args)), nil
}

// PartBounds takes the shapes of a [Concat]'s parts. It lists where each part starts along the axis, and then where the last ends.
type PartBounds Concat

func (PartBounds) Name() string { return "part_bounds" }

func (p PartBounds) Lower(args []Arg) (Call, error) {
	bounds := make([]float64, 1+len(args))
	for i, a := range args {
		part, err := a.shape()
		if err != nil {
			return Call{}, err
		}
		axis, err := Axis(p.Axis, len(part))
		if err != nil {
			return Call{}, err
		}
		bounds[i+1] = bounds[i] + float64(part[axis])
	}
	return literal(ir.TensorOf(ir.Type{DType: ir.Int32, Shape: ir.Shape{len(bounds)}}, bounds...)), nil
}

// Part undoes a [Concat]. It takes the whole and a vector of two of its [PartBounds], and gives what lies between those.
type Part Concat

func (Part) Name() string { return "part" }

func (p Part) Lower(args []Arg) (Call, error) {
	if err := arity(args, 2); err != nil {
		return Call{}, err
	}
	whole := args[0].Shape
	axis, axisErr := Axis(p.Axis, len(whole))
	bounds, err := args[1].ints("the bounds")
	if err := cmp.Or(axisErr, err); err != nil {
		return Call{}, err
	}
	if len(bounds) != 2 || !slices.IsSorted([]int{0, bounds[0], bounds[1], whole[axis]}) {
		return Call{}, fmt.Errorf("%v are no bounds on axis %d of %v", bounds, axis, whole)
	}
	box := corner(len(whole))
	box.Start[axis] = bounds[0]
	return NewCall(ir.Crop{Box: box}, args[0].Shaped(whole.With(axis, bounds[1]-bounds[0])), 1), nil
}
