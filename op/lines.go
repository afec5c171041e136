package op

import (
	"cmp"
	"fmt"

	"github.com/eddy/eddy/ir"
)

// The ops in this file work on each line along one axis, which may count from the end.

// CumSum is [ir.CumSum].
type CumSum ir.CumSum

func (CumSum) Name() string { return "cumsum" }

func (c CumSum) Lower(args []Arg) (Call, error) {
	if err := arity(args, 1); err != nil {
		return Call{}, err
	}
	if args[0].DType == ir.Bool {
		return Call{}, fmt.Errorf("needs numbers, not %v; Cast converts it", args[0].Type)
	}
	axis, err := Axis(c.Axis, len(args[0].Shape))
	return NewCall(ir.CumSum{Axis: axis, Reverse: c.Reverse}, args[0].Type, 1), err
}

// TopK takes (x, k), and is [ir.TopK].
type TopK ir.TopK

func (TopK) Name() string { return "top_k" }

func (t TopK) Lower(args []Arg) (Call, error) {
	if err := arity(args, 2); err != nil {
		return Call{}, err
	}
	x := args[0].Shape
	axis, axisErr := Axis(t.Axis, len(x))
	k, kErr := args[1].integer("k")
	if err := cmp.Or(axisErr, kErr); err != nil {
		return Call{}, err
	}
	if k < 0 || k > x[axis] {
		return Call{}, fmt.Errorf("k must be from 0 to the length of axis %d of %v, but is %d", axis, x, k)
	}
	return NewCall(ir.TopK{Axis: axis, Smallest: t.Smallest}, ir.Type{DType: ir.Int64, Shape: x.With(axis, k)}, 1), nil
}

// Put is [ir.Put].
type Put ir.Put

func (Put) Name() string { return "scatter" }

func (p Put) Lower(args []Arg) (Call, error) {
	count := 3
	if p.Gradient {
		count = 2
	}
	if err := arity(args, count); err != nil {
		return Call{}, err
	}
	axis, err := Axis(p.Axis, len(args[0].Shape))
	if err != nil {
		return Call{}, err
	}
	put, result, operands := ir.Put{Axis: axis, Gradient: p.Gradient}, args[0].Type, make([]ir.Type, count)
	if p.Gradient {
		result.Shape = args[1].Shape
	}
	for i, arg := range args {
		operands[i] = arg.Type
	}
	if args[0].Shape.IsEmpty() && !args[1].Shape.IsEmpty() {
		return Call{}, errEmptyAxis(axis, args[0].Shape)
	}
	if err := put.Check(operands, result); err != nil {
		return Call{}, fmt.Errorf("%w, in %v", err, operands)
	}
	if !p.Gradient && args[1].Shape.IsEmpty() { // With no values to write, the result is x.
		return NewCall(ir.Reshape{}, result, 1), nil
	}
	return NewCall(put, result, count), nil
}
