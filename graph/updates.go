package graph

import (
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// IsFrozen reports whether e is a frozen leaf.
func (e *Expr) IsFrozen() bool { return e.Role == Frozen }

// Update changes the leaf e in place, unless it is frozen at the time of the run. [op.Update] describes the arguments.
func (e *Expr) Update(primitive ir.Update, args ...*Expr) *Expr {
	return e.Apply(op.Update{Update: primitive, Target: e}, args...)
}

// moveTowards is an [Expr.Update] that moves e by a fraction of the way to a value, if a condition is not 0.
// Several in one run take effect one after another, in the order in which they were built.
func (e *Expr) moveTowards(value *Expr, fraction float64, condition *Expr) *Expr {
	scalar := func(v float64) *Expr { return Constant(ir.TensorOf(ir.Type{DType: ir.Float64}, v)) }
	return e.Apply(op.Update{Update: ir.Assign{}, Gradual: true, Target: e}, value, scalar(fraction), scalar(-1), condition)
}
