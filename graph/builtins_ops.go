package graph

import (
	"fmt"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// This file holds the ops that exist only to translate Gorgonia's.

// repeat takes (x, count), and repeats an axis of length 1.
type repeat struct{ axis int }

func (repeat) Name() string { return "repeat" }

func (r repeat) Lower(args []op.Arg) (op.Call, error) {
	shape := args[0].Shape
	if r.axis >= len(shape) || shape[r.axis] != 1 {
		return op.Call{}, fmt.Errorf("axis %d of %v does not have length 1", r.axis, shape)
	}
	count, err := args[1].Read()
	if err != nil {
		return op.Call{}, err
	}
	return op.NewCall(ir.Broadcast{}, args[0].Shaped(shape.With(r.axis, int(count[0]))), 1), nil
}

// rectify is a ReLU with Gorgonia's gradient at 0, which is 1.
type rectify struct{ op.LeakyReLU }

// unbroadcast takes one operand of an element-wise operator and the other's shape, and is that operand. Gorgonia's
// operators do not broadcast, so it refuses operands that have come to differ on an axis that was built longer than 1.
// Without it, one sample that met a variable of a whole batch's shape would give a whole batch of results.
type unbroadcast struct{ built ir.Shape }

func (unbroadcast) Name() string { return "element-wise operands" }

func (u unbroadcast) Lower(args []op.Arg) (op.Call, error) {
	other, err := readShape(args[1])
	if err != nil {
		return op.Call{}, err
	}
	for axis, length := range args[0].Shape {
		if u.built[axis] > 1 && length != other[axis] {
			return op.Call{}, fmt.Errorf("both were built with shape %v, and are now %v and %v; a variable that has the batch's axis, "+
				"as BatchNorm's default scale and bias do, fixes the batch size", u.built, args[0].Shape, other)
		}
	}
	return op.NewCall(ir.Reshape{}, args[0].Type, 1), nil
}

// readShape reads the [Expr.Shape] of an expression that is not a scalar.
func readShape(arg op.Arg) (ir.Shape, error) {
	lengths, err := arg.Read()
	shape := make(ir.Shape, len(lengths))
	for axis, length := range lengths {
		shape[axis] = int(length)
	}
	return shape, err
}

// The other arguments of repeat and unbroadcast are sizes, which have no gradient.
func init() {
	Register(func(_ rectify, b Backward, _ int) *Expr {
		return b.Grad.Gate(b.In[0].Zip(ir.AtLeast, b.Grad.Scalar(0)))
	})
	Register(func(_ repeat, b Backward, arg int) *Expr {
		if arg > 0 {
			return nil
		}
		return b.Grad.SumTo(b.In[0])
	})
	Register(func(_ unbroadcast, b Backward, _ int) *Expr { return b.Grad })
}
