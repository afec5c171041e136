package presence

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Condition is a function of the tests of some [op.If], as a reduced, ordered binary decision diagram. Equal
// conditions are one pointer, so "in training mode or not in it" is [Always], and costs a run nothing.
type Condition struct {
	decision
	expr *graph.Expr
}

// decision is yes where its test is not 0, and otherwise no. Those have only tests that were built later.
type decision struct {
	test    *graph.Expr
	yes, no *Condition
}

// The conditions that have no test.
var Always, Never = new(Condition), new(Condition)

// Expr is a float64 scalar: 1 where the condition holds, and otherwise 0.
func (c *Condition) Expr() *graph.Expr {
	constant := func(v float64) *graph.Expr { return graph.Constant(ir.TensorOf(ir.Type{DType: ir.Float64}, v)) }
	switch {
	case c == Always:
		return constant(1)
	case c == Never:
		return constant(0)
	case c.expr == nil:
		c.expr = c.yes.Expr().Apply(op.If{}, c.no.Expr(), c.test)
	}
	return c.expr
}

// Varies reports whether the condition can differ from one run to the next.
func (c *Condition) Varies() bool { return c.test != nil }

// given returns what is left of c once the value of a test is known. No test in c may be older.
func (c *Condition) given(test *graph.Expr, holds bool) *Condition {
	switch {
	case c.test != test:
		return c
	case holds:
		return c.yes
	}
	return c.no
}

// decisions holds each condition once.
type decisions map[decision]*Condition

func (d decisions) decide(test *graph.Expr, yes, no *Condition) *Condition {
	if yes == no {
		return yes
	}
	key := decision{test, yes, no}
	if d[key] == nil {
		d[key] = &Condition{decision: key}
	}
	return d[key]
}

// choose is yes where a condition holds, and otherwise no.
func (d decisions) choose(condition, yes, no *Condition) *Condition {
	switch {
	case condition == Always || yes == no:
		return yes
	case condition == Never:
		return no
	case no == Never && yes == Always || no == condition && yes == Always:
		return condition
	}
	oldest := condition.test
	for _, c := range []*Condition{yes, no} {
		if c.Varies() && c.test.Serial() < oldest.Serial() {
			oldest = c.test
		}
	}
	branch := func(holds bool) *Condition {
		return d.choose(condition.given(oldest, holds), yes.given(oldest, holds), no.given(oldest, holds))
	}
	return d.decide(oldest, branch(true), branch(false))
}
