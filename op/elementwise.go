package op

import (
	"cmp"
	"fmt"
	"math"

	"github.com/eddy/eddy/internal/geometry"
	"github.com/eddy/eddy/ir"
)

// Unary applies a function to each element.
type Unary struct{ Func ir.Unary }

func (u Unary) Name() string { return u.Func.Name() }

func (u Unary) Lower(args []Arg) (Call, error) {
	if err := floats(args, 1); err != nil {
		return Call{}, err
	}
	return NewCall(u.Func, args[0].Type, 1), nil
}

// Root is the square root, with a gradient of 0 where it is 0.
type Root struct{}

func (Root) Name() string                   { return "root" }
func (Root) Lower(args []Arg) (Call, error) { return Unary{ir.Sqrt}.Lower(args) }

// Binary applies a function to two arguments that are broadcast as in NumPy.
type Binary struct{ Func ir.Binary }

func (b Binary) Name() string { return b.Func.Name() }

func (b Binary) Lower(args []Arg) (Call, error) {
	if err := cmp.Or(arity(args, 2), alike(args...)); err != nil {
		return Call{}, err
	}
	if args[0].DType == ir.Bool {
		return Call{}, fmt.Errorf("needs numbers, not %v; Cast converts it", args[0].Type)
	}
	shape, err := broadcast(args[0].Shape, args[1].Shape)
	return NewCall(b.Func, args[0].Shaped(shape), 2), err
}

// broadcast is the shape to which two shapes are repeated, by NumPy's rule.
func broadcast(a, b ir.Shape) (ir.Shape, error) {
	shape := geometry.Broadcast(a, b, func(n int) bool { return n == 1 }, func(n, _ int) int { return n })
	if !ir.Broadcasts(a, shape) || !ir.Broadcasts(b, shape) {
		return nil, fmt.Errorf("shapes %v and %v do not broadcast", a, b)
	}
	return shape, nil
}

// Gate takes (x, control), and is x where the control is positive or NaN, and Slope * x elsewhere. A slope of 0 gives exactly 0.
type Gate ir.Gate

func (Gate) Name() string { return "gate" }

func (g Gate) Lower(args []Arg) (Call, error) {
	if err := floats(args, 2); err != nil {
		return Call{}, err
	}
	if math.IsNaN(g.Slope) || math.IsInf(g.Slope, 0) || !args[0].DType.Holds(g.Slope) {
		return Call{}, fmt.Errorf("the slope must be a finite %v, but is %v", args[0].DType, g.Slope)
	}
	shape, err := broadcast(args[0].Shape, args[1].Shape)
	return NewCall(ir.Gate(g), args[0].Shaped(shape), 2), err
}

// LeakyReLU multiplies the elements that are not positive by Slope.
type LeakyReLU struct{ Slope float64 }

func (LeakyReLU) Name() string { return "leaky_relu" }

func (l LeakyReLU) Lower(args []Arg) (Call, error) {
	if err := arity(args, 1); err != nil {
		return Call{}, err
	}
	call, err := Gate(l).Lower([]Arg{args[0], args[0]})
	call.Operands = []int{0, 0}
	return call, err
}

// Cast converts elements: a float to an integer by truncation, and any number to a bool by whether it differs from 0.
type Cast struct {
	To ir.DType
	// Checked makes an element that is out of the type's range fail the run. Without it, the result is undefined there.
	Checked bool
}

func (Cast) Name() string { return "cast" }

func (c Cast) Lower(args []Arg) (Call, error) {
	if err := arity(args, 1); err != nil {
		return Call{}, err
	}
	cast := ir.Cast{Checked: c.Checked && !c.To.Covers(args[0].DType)}
	return NewCall(cast, ir.Type{DType: c.To, Shape: args[0].Shape}, 1), nil
}
