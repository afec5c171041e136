package graph

import (
	"github.com/eddy/eddy/internal/evaluate"
	"github.com/eddy/eddy/ir"
)

// evaluate computes e op by op, at the shapes that it was built with.
func (e *Expr) evaluate(known map[*Expr]ir.Tensor) (ir.Tensor, error) {
	if e.Err != nil {
		return ir.Tensor{}, e.Err
	}
	return evaluate.Node(e, known, (*Expr).step)
}

func (e *Expr) step() evaluate.Step[*Expr] {
	if e.Op == nil {
		return evaluate.Step[*Expr]{Read: func() (ir.Tensor, error) {
			value, _, err := e.Value()
			return value, err
		}}
	}
	return evaluate.Step[*Expr]{Primitive: e.call.Primitive, Operands: e.call.Pick(e.Args), Type: e.Type, Name: e.Op.Name()}
}
