package op

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/eddy/eddy/ir"
)

// Require takes (x, got, want). It is x, once it has checked that two lengths, or two lists of lengths, are equal.
type Require struct {
	Label   string // the operator, as errors call it
	Message string // a format that takes what is got, and then what is wanted
}

func (r Require) Name() string { return r.Label }

func (r Require) Lower(args []Arg) (Call, error) {
	if err := arity(args, 3); err != nil {
		return Call{}, err
	}
	got, gotErr := args[1].ints("a length")
	want, wantErr := args[2].ints("a length")
	switch err := cmp.Or(gotErr, wantErr); {
	case err != nil:
		return Call{}, err
	case slices.Equal(got, want):
		return NewCall(ir.Reshape{}, args[0].Type, 1), nil
	case len(got) == 1 && len(want) == 1:
		return Call{}, fmt.Errorf(r.Message, got[0], want[0])
	}
	return Call{}, fmt.Errorf(r.Message, got, want)
}

// Narrow takes (x, start, length), and is that part of x along an axis. A negative start counts from the end.
type Narrow struct{ Axis int }

func (Narrow) Name() string { return "narrow" }

func (n Narrow) Lower(args []Arg) (Call, error) {
	if err := arity(args, 3); err != nil {
		return Call{}, err
	}
	shape := args[0].Shape
	axis, axisErr := Axis(n.Axis, len(shape))
	given, startErr := args[1].integer("the start")
	length, lengthErr := args[2].integer("the length")
	if err := cmp.Or(axisErr, startErr, lengthErr); err != nil {
		return Call{}, err
	}
	start := given
	if start < 0 {
		start += shape[axis]
	}
	if start < 0 || length < 0 || start+length > shape[axis] {
		return Call{}, fmt.Errorf("axis %d of %v has no part of length %d from %d on", axis, shape, length, given)
	}
	box := corner(len(shape))
	box.Start[axis] = start
	return NewCall(ir.Crop{Box: box}, args[0].Shaped(shape.With(axis, length)), 1), nil
}

// integer reads an argument that holds one integer; name is what an error calls it.
func (a Arg) integer(name string) (int, error) {
	if a.Shape.Size() != 1 {
		return 0, fmt.Errorf("%s must be one integer, but is %v", name, a.Type)
	}
	values, err := a.ints(name)
	if err != nil {
		return 0, err
	}
	return values[0], nil
}

// maxRange limits the length of an [Arange], whose elements a plan holds.
const maxRange = 1 << 26

// Arange takes (start, stop, step), which it reads as it would sizes. It counts from start up to, and without, stop.
type Arange struct{ DType ir.DType }

func (Arange) Name() string { return "arange" }

func (a Arange) Lower(args []Arg) (Call, error) {
	if err := arity(args, 3); err != nil {
		return Call{}, err
	}
	var bounds [3]float64
	for i, name := range [...]string{"start", "stop", "step"} {
		if args[i].Shape.Size() != 1 {
			return Call{}, fmt.Errorf("%s must be one number, but is %v", name, args[i].Type)
		}
		values, err := args[i].Read()
		if err != nil {
			return Call{}, err
		}
		bounds[i] = values[0]
		if !(math.Abs(bounds[i]) < 1<<53) || !a.DType.Holds(bounds[i]) {
			return Call{}, fmt.Errorf("%s must be a %v below 2^53 in size, but is %v", name, a.DType, bounds[i])
		}
	}
	start, stop, step := bounds[0], bounds[1], bounds[2]
	if step == 0 {
		return Call{}, errors.New("step is 0")
	}
	count := max(math.Ceil((stop-start)/step), 0)
	if count > maxRange {
		return Call{}, fmt.Errorf("there are %v numbers from %v to %v in steps of %v, and the limit is 2^26", count, start, stop, step)
	}
	numbers := make([]float64, int(count))
	for i := range numbers {
		numbers[i] = start + float64(float64(i)*step) // The conversion stops arm64 from fusing the two operations.
	}
	return literal(ir.TensorOf(ir.Type{DType: a.DType, Shape: ir.Shape{len(numbers)}}, numbers...)), nil
}
