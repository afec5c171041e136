package graph

import (
	"fmt"

	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/ir"
)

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
