// Package op says what each operator is: its attributes, its shape rule and its
// geometry. An op serves any shapes; given its arguments' types, it yields the
// [ir.Primitive] that computes it. The package knows neither Gorgonia nor any device.
package op

import (
	"fmt"
	"math"

	"github.com/eddy/eddy/ir"
)

// Op is an operator with its attributes.
type Op interface {
	Name() string
	// Lower checks the attributes and the arguments, and works out the result.
	Lower(args []Arg) (Call, error)
}

// Arg is what an op can know of an argument before anything runs.
type Arg struct {
	ir.Type
	// Read evaluates the argument on the host. It is for sizes and scales, such as
	// the target of a resize. A plan is made again whenever a value that was read changes.
	Read func() ([]float64, error)
}

// Call is what an op becomes once the types of its arguments are known.
type Call struct {
	Primitive ir.Primitive
	Operands  []int // the positions of the arguments that the primitive takes
	Type      ir.Type
}

// Lower lowers o, checks the size of its result, and names it in any error.
func Lower(o Op, args []Arg) (Call, error) {
	call, err := o.Lower(args)
	if err == nil {
		err = call.Type.Shape.Check()
	}
	if err != nil {
		return Call{}, fmt.Errorf("%s: %w", o.Name(), err)
	}
	return call, nil
}

// NewCall calls a primitive on the first few arguments.
func NewCall(p ir.Primitive, t ir.Type, operands int) Call {
	call := Call{p, make([]int, operands), t}
	for i := range operands {
		call.Operands[i] = i
	}
	return call
}

// Pick returns those of an op's arguments, in any form, that are the primitive's operands.
func (c Call) Pick[T any](args []T) []T {
	operands := make([]T, len(c.Operands))
	for i, arg := range c.Operands {
		operands[i] = args[arg]
	}
	return operands
}

// ints reads an integer argument; name is what an error calls it.
func (a Arg) ints(name string) ([]int, error) {
	if a.DType.IsFloat() {
		return nil, fmt.Errorf("%s must hold integers, but is %v", name, a.Type)
	}
	if a.Shape.Size() > ir.MaxRank {
		return nil, fmt.Errorf("%s can hold at most %d lengths, but is %v", name, ir.MaxRank, a.Type)
	}
	values, err := a.Read()
	ints := make([]int, len(values))
	for i, v := range values {
		// Clamping keeps the conversion defined. A clamped value is beyond every limit, and so is refused later.
		ints[i] = int(max(min(v, 1<<53), math.MinInt32))
	}
	return ints, err
}

// shape reads an argument that holds a shape, as [ShapeOf] gives it.
func (a Arg) shape() (ir.Shape, error) {
	shape, err := a.ints("the shape")
	if len(a.Shape) == 0 && err == nil && shape[0] == scalarShape {
		return nil, nil
	}
	return shape, err
}
