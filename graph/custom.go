package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Custom is an op written in Go. [Apply] adds it to a graph, where it runs on the
// CPU under eddy's executor and both of Gorgonia's machines. Its functions see
// every element type as float64, and must be safe to call from many goroutines.
type Custom struct {
	Label string
	// Shape gives the result's shape, or says why these shapes will not do.
	// The result has the element type of the first argument. If that is an integer type, a value that it cannot hold fails the run.
	Shape func(in []ir.Shape) (ir.Shape, error)
	// Forward fills out, which starts as zeros.
	Forward func(out Array, in []Array) error
	// Backward adds one argument's gradient to result, which starts as zeros.
	Backward func(result Array, arg int, in []Array, grad Array) error
	// Gradient may take Backward's place. Made of other ops, it has gradients of every order.
	Gradient func(b Backward, arg int) *Expr
}

// Array is a tensor's elements in row order.
type Array struct {
	Shape ir.Shape
	Data  []float64
}

// Name is the label.
func (c Custom) Name() string { return c.Label }

// Lower implements [op.Op].
func (c Custom) Lower(args []op.Arg) (_ op.Call, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("its Shape panics: %v", failure)
		}
	}()
	if c.Label == "" || c.Shape == nil || c.Forward == nil || len(args) == 0 {
		return op.Call{}, errors.New("a custom op needs a Label, a Shape, a Forward and an argument")
	}
	shapes := make([]ir.Shape, len(args))
	for i, arg := range args {
		shapes[i] = append(ir.Shape{}, arg.Shape...)
	}
	shape, err := c.Shape(shapes)
	return op.NewCall(onArrays(c.Label, c.Forward), args[0].Shaped(shape), len(args)), err
}

// onArrays makes a primitive of a function that works on float64 copies of the tensors.
func onArrays(label string, f func(out Array, in []Array) error) ir.Host {
	return ir.Host{Label: label, Run: func(out ir.Tensor, in []ir.Tensor) error {
		arrays := make([]Array, len(in))
		for i, t := range in {
			wide, err := copyAs(t, ir.Float64)
			if err != nil {
				return err
			}
			arrays[i] = arrayOf(wide)
		}
		result, err := values.Alloc(ir.Type{DType: ir.Float64, Shape: out.Shape})
		if err != nil {
			return err
		}
		if err := f(arrayOf(result), arrays); err != nil {
			return err
		}
		if !out.DType.IsFloat() {
			return out.AssignExact(result)
		}
		out.Assign(result)
		return nil
	}}
}

func arrayOf(t ir.Tensor) Array { return Array{t.Shape, ir.Reinterpret[float64](t.Data)} }

// copyAs copies a tensor into new memory of an element type. It fails if that memory is not to be had.
func copyAs(t ir.Tensor, dtype ir.DType) (ir.Tensor, error) {
	copied, err := values.Alloc(ir.Type{DType: dtype, Shape: t.Shape})
	if err == nil {
		copied.Assign(t)
	}
	return copied, err
}

// customBackward takes a custom op's arguments, and then the gradient of its result.
type customBackward struct {
	Custom
	arg int
}

func (c customBackward) Name() string { return c.Label + "_grad" }

func (c customBackward) Lower(args []op.Arg) (op.Call, error) {
	last := len(args) - 1
	run := func(out Array, in []Array) error { return c.Backward(out, c.arg, in[:last], in[last]) }
	return op.NewCall(onArrays(c.Name(), run), args[c.arg].Type, len(args)), nil
}

func init() {
	Register(func(c Custom, b Backward, arg int) *Expr {
		switch {
		case c.Gradient != nil:
			return c.Gradient(b, arg)
		case c.Backward != nil:
			return NewExpr(customBackward{c, arg}, append(slices.Clone(b.In), b.Grad)...)
		}
		return Failed("it has neither Backward nor Gradient")
	})
	Register(func(c customBackward, _ Backward, _ int) *Expr {
		return Failed("Backward gives the first order only; give %s a Gradient for higher ones", c.Label)
	})
}
