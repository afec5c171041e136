package op

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eddy/eddy/ir"
)

// MaxSide limits an image's height and width, and every attribute in pixels.
const MaxSide = 1 << 20

// maxTaps limits the cells that all the windows of an average cover along one axis, each of which takes a place in a table.
const maxTaps = 1 << 24

// arity checks the number of arguments.
func arity(args []Arg, want int) error {
	if len(args) != want {
		return fmt.Errorf("takes %d arguments, not %d", want, len(args))
	}
	return nil
}

// alike checks that the arguments have one element type.
func alike(args ...Arg) error {
	for _, a := range args {
		if a.DType != args[0].DType {
			return fmt.Errorf("element types differ: %v and %v; Cast converts one", args[0].Type, a.Type)
		}
	}
	return nil
}

// floats checks that there are n arguments, of one floating-point type.
func floats(args []Arg, n int) error {
	if err := arity(args, n); err != nil {
		return err
	}
	if !args[0].DType.IsFloat() {
		return fmt.Errorf("needs float32 or float64, not %v; Cast converts it", args[0].Type)
	}
	return alike(args...)
}

// images checks that an argument is a batch of images in a known layout. Only the batch may be empty.
func images(name string, a Arg, layout ir.Layout) error {
	if layout > ir.NHWC {
		return fmt.Errorf("unknown layout %d", layout)
	}
	if len(a.Shape) != 4 {
		return fmt.Errorf("%s must have 4 axes (%v), but has shape %v", name, layout, a.Shape)
	}
	if layout.Images(a.Shape).C == 0 {
		return fmt.Errorf("%s must have a channel, but has shape %v", name, a.Shape)
	}
	size := layout.Images(a.Shape).Size()
	return pixels("the size of "+name, 1, size[:]...)
}

// pixels checks that lengths in pixels lie between least and [MaxSide].
func pixels(name string, least int, values ...int) error {
	if slices.Min(values) < least || slices.Max(values) > MaxSide {
		return fmt.Errorf("%s must be from %d to %d, but is %v", name, least, MaxSide, values)
	}
	return nil
}

// Axis resolves an axis that may count from the end, as -1 does.
func Axis(axis, rank int) (int, error) {
	if axis < -rank || axis >= rank {
		return 0, fmt.Errorf("axis %d is out of range for %d axes", axis, rank)
	}
	return (axis + rank) % rank, nil
}

// axisSet marks the listed axes, each of which may be listed once.
func axisSet(axes []int, rank int) ([]bool, error) {
	set := make([]bool, rank)
	for _, listed := range axes {
		axis, err := Axis(listed, rank)
		if err != nil {
			return nil, err
		}
		if set[axis] {
			return nil, fmt.Errorf("axis %d is listed twice in %v", axis, axes)
		}
		set[axis] = true
	}
	return set, nil
}

// errEmptyAxis is the error of an op that must choose an element, such as the largest, along an axis that has none.
func errEmptyAxis(axis int, shape ir.Shape) error {
	return fmt.Errorf("axis %d of %v has no element to choose", axis, shape)
}

// orOnes gives a pair of attributes their default, which is 1.
func orOnes(pair [2]int) [2]int { return cmp.Or(pair, [2]int{1, 1}) }
