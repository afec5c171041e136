// Package presence finds out when a parameter has a gradient.
//
// Autodiff gives zeros for a parameter on which the loss does not depend, and for one in a branch of an
// [op.If] that is not taken. An optimiser must tell those from a gradient that happens to be zero:
// it leaves the first kind alone, while momentum and weight decay go on acting on the second.
package presence

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// seed is the op through which autodiff starts each backward pass.
var seed = op.Matching{Label: "the gradient's seed"}

// Of returns, for each gradient of a loss, the condition under which it is present. A gradient
// that does not come from autodiff, or to which something else has been added, always is.
func Of(loss *graph.Expr, gradients []*graph.Expr) []*Condition {
	a := analysis{decisions{}, map[*graph.Expr]*Condition{}}
	for _, e := range graph.Sorted(gradients...) {
		if e.Serial() > loss.Serial() { // Earlier expressions belong to the forward pass.
			a.present[e] = a.find(e)
		}
	}
	conditions := make([]*Condition, len(gradients))
	for i, gradient := range gradients {
		conditions[i] = a.orAlways(gradient)
	}
	return conditions
}

// analysis follows gradients from the seed.
type analysis struct {
	decisions
	present map[*graph.Expr]*Condition // nil for an expression that is no gradient
}

func (a analysis) orAlways(e *graph.Expr) *Condition {
	if a.present[e] == nil {
		return Always
	}
	return a.present[e]
}

func (a analysis) find(e *graph.Expr) *Condition {
	isFromAutodiff := e.Forward() != nil
	switch o := e.Op.(type) {
	case op.Matching:
		if o == seed {
			return Always
		}
	case op.Broadcast:
		if isFromAutodiff && isZero(e.Args[0]) {
			return Never
		}
	case op.After:
		return a.present[e.Args[0]]
	case op.If:
		yes, no, test := e.Args[0], e.Args[1], e.Args[2]
		if a.present[yes] == nil && a.present[no] == nil {
			return nil
		}
		return a.choose(a.decide(test, Always, Never), a.orAlways(yes), a.orAlways(no))
	case op.Binary:
		if o.Func == ir.Mul || o.Func == ir.Div {
			return a.anyOperand(e, false)
		}
	}
	return a.anyOperand(e, !isFromAutodiff)
}

// anyOperand is the condition that any gradient among e's operands is present, or nil if there is none.
// With othersCount, an operand that is no gradient, such as a penalty that is added to one, makes it always hold.
func (a analysis) anyOperand(e *graph.Expr, othersCount bool) *Condition {
	var union *Condition
	hasOthers := false
	for i, arg := range e.Args {
		switch present := a.present[arg]; {
		case !e.Reads(i):
		case present == nil:
			hasOthers = true
		case union == nil:
			union = present
		default:
			union = a.choose(union, Always, present)
		}
	}
	if union != nil && hasOthers && othersCount {
		return Always
	}
	return union
}

func isZero(e *graph.Expr) bool {
	constant, ok := e.Op.(op.Constant)
	return ok && e.Type.Shape.Size() == 1 && constant.Value.Values()[0] == 0
}
