package graph

import (
	"fmt"

	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// Value returns the tensor that is bound to a leaf's node, sharing its memory where it can.
func (e *Expr) Value() (value ir.Tensor, shared bool, err error) {
	n := e.Node()
	if n == nil || n.Value() == nil {
		return value, false, fmt.Errorf("%v has no value", e)
	}
	if value, shared, err = values.Read(n.Value()); err != nil {
		return ir.Tensor{}, false, fmt.Errorf("%v: %w", e, err)
	}
	if value.Shape.Size() == e.Type.Shape.Size() { // Gorgonia takes (4) for (4, 1)
		value.Shape = e.Type.Shape
	}
	return value, shared, nil
}

// evaluate computes e op by op, at the shapes that it was built with.
func (e *Expr) evaluate(known map[*Expr]ir.Tensor) (value ir.Tensor, err error) {
	if value, ok := known[e]; ok || e.Err != nil {
		return value, e.Err
	}
	if e.Op == nil {
		value, _, err = e.Value()
		return value, err
	}
	if literal, ok := e.call.Primitive.(ir.Literal); ok {
		return ir.Tensor{Type: e.Type, Data: literal.Data}, nil
	}
	operands := make([]ir.Tensor, len(e.call.Operands))
	for i, arg := range e.call.Operands {
		if operands[i], err = e.Args[arg].evaluate(known); err != nil {
			return value, err
		}
	}
	if value, err = cpu.Evaluate(e.call.Primitive, e.Type, operands...); err != nil {
		return value, fmt.Errorf("%s: %w", e.Op.Name(), err)
	}
	known[e] = value
	return value, nil
}
