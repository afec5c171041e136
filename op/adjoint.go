package op

import (
	"fmt"
	"slices"

	"github.com/eddy/eddy/ir"
)

// Adjoint is the gradient of an op with respect to an argument in which it is
// linear. It takes the op's arguments, with the result's gradient in the place of
// argument Arg, and then the shape of that argument. For example, the adjoint of
// Conv(x, weight) for x takes (gradient, weight, shape of x).
type Adjoint struct {
	Of  Op
	Arg int
}

func (a Adjoint) Name() string { return a.Of.Name() + "_grad" }

func (a Adjoint) Lower(args []Arg) (Call, error) {
	last := len(args) - 1
	if a.Arg < 0 || a.Arg >= last {
		return Call{}, fmt.Errorf("there is no argument %d among %d", a.Arg, last)
	}
	shape, err := args[last].shape()
	if err != nil {
		return Call{}, err
	}
	gradient := args[a.Arg]
	original := slices.Clone(args[:last])
	original[a.Arg].Shape = shape
	forward, err := a.Of.Lower(original)
	if err != nil {
		return Call{}, err
	}
	if !forward.Type.Equal(gradient.Type) {
		return Call{}, fmt.Errorf("the gradient is %v, but the result is %v", gradient.Type, forward.Type)
	}
	linear, ok := forward.Primitive.(ir.Linear)
	if !ok {
		return Call{}, fmt.Errorf("%s is not linear", a.Of.Name())
	}
	primitive, operands := linear.Adjoint(a.Arg)
	return Call{primitive, operands, original[a.Arg].Type}, nil
}
