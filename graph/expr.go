package graph

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"
	"weak"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Expr is a node as eddy reads it: one of its own ops on other expressions, or a
// leaf. Gradient rules and the executor work on expressions, which are cheap and
// leave no trace in a graph until [Graph.Materialise] makes nodes of them.
//
// An expression that cannot be built has Err set, and so has all that is built on it.
type Expr struct {
	Op     op.Op // nil for a leaf
	Args   []*Expr
	Type   ir.Type // as built; the executor infers it again from what is fed
	Err    error
	Origin *Origin

	Name string // a leaf's
	Role Role   // a leaf's

	call   op.Call
	serial int64
	node   weak.Pointer[Node]
	like   *Expr // the earliest expression that has e's shape whatever is fed, if that is not e
	shape  atomic.Pointer[Expr]
	shared atomic.Pointer[Expr] // see [Backward.Shared]
}

var serials atomic.Int64

// NewExpr applies an op to expressions.
func NewExpr(o op.Op, args ...*Expr) *Expr {
	e := &Expr{Op: o, Args: args, serial: serials.Add(1)}
	known := make([]op.Arg, len(args))
	for i, arg := range args {
		if arg.Err != nil {
			e.Err = arg.Err
			return e
		}
		known[i] = op.Arg{Type: arg.Type, Read: func() ([]float64, error) {
			value, err := arg.evaluate(map[*Expr]ir.Tensor{})
			if err != nil {
				return nil, fmt.Errorf("a size is needed while the graph is built: %w", err)
			}
			return value.Values(), nil
		}}
	}
	e.call, e.Err = op.Lower(o, known)
	e.Type = e.call.Type
	if ir.IsElementwise(e.call.Primitive) {
		e.like = commonShape(args)
	}
	return e
}

func (e *Expr) shapeSource() *Expr { return cmp.Or(e.like, e) }

// commonShape returns the source of the shape of all that are not scalars, or nil if they have several.
func commonShape(exprs []*Expr) (source *Expr) {
	for _, e := range exprs {
		if len(e.Type.Shape) == 0 {
			continue
		}
		if source != nil && source != e.shapeSource() {
			return nil
		}
		source = e.shapeSource()
	}
	return source
}

// SameShape reports whether two expressions are known to have one shape, whatever is fed.
func (e *Expr) SameShape(other *Expr) bool {
	return e.shapeSource() == other.shapeSource() || len(e.Type.Shape)+len(other.Type.Shape) == 0
}

// Failed returns an expression that carries an error.
func Failed(format string, args ...any) *Expr {
	return &Expr{Err: fmt.Errorf(format, args...), serial: serials.Add(1)}
}

// Constant returns an expression with a fixed value.
func Constant(value ir.Tensor) *Expr { return NewExpr(op.Constant{Value: value}) }

// Node returns the node that e stands for, or nil if it has none yet.
func (e *Expr) Node() *Node { return e.node.Value() }

// String names the expression for messages, with the line that built it.
func (e *Expr) String() string {
	if e.Op == nil {
		return fmt.Sprintf("%v %q", e.Role, e.Name)
	}
	text := e.Op.Name()
	if n := e.Node(); n != nil {
		text += fmt.Sprintf(" (node %d)", n.ID())
	}
	if e.Forward() != nil {
		return fmt.Sprintf("%s in the gradient of %v", text, e.Forward())
	}
	if site := e.Origin.site(); site != "" {
		text += " built at " + site
	}
	return text
}

// Reads reports whether e computes with argument i's elements, and does not just take a size from it.
func (e *Expr) Reads(i int) bool { return slices.Contains(e.call.Operands, i) }

// IsPure reports whether computing e twice does no harm: it keeps no state, and carries no update.
func (e *Expr) IsPure() bool {
	switch p := e.call.Primitive.(type) {
	case ir.Update:
		return false
	case ir.Host:
		return !p.Stateful
	case ir.After:
		return !slices.ContainsFunc(e.Args[1:], (*Expr).IsUpdate)
	}
	return true
}

// IsUpdate reports whether e changes leaves in place.
func (e *Expr) IsUpdate() bool {
	_, is := e.Op.(op.Update)
	return is
}

// Sorted lists the roots and all that they depend on, in the order in which they were built.
func Sorted(roots ...*Expr) []*Expr {
	return sortedWhere(roots, func(*Expr) bool { return true })
}

// sortedWhere is [Sorted], but stops at the expressions that are not wanted.
func sortedWhere(roots []*Expr, wanted func(*Expr) bool) []*Expr {
	var found []*Expr
	seen := map[*Expr]bool{}
	visit := func(exprs []*Expr) {
		for _, e := range exprs {
			if !seen[e] && wanted(e) {
				seen[e] = true
				found = append(found, e)
			}
		}
	}
	visit(roots)
	for i := 0; i < len(found); i++ {
		visit(found[i].Args)
	}
	slices.SortFunc(found, func(a, b *Expr) int { return cmp.Compare(a.serial, b.serial) })
	return found
}

// Serial numbers all expressions in the order in which they were built.
func (e *Expr) Serial() int64 { return e.serial }

// Rewrite returns the roots with each expression for which replace gives another
// swapped for that, and all that depends on one built again.
func Rewrite(roots []*Expr, replace func(*Expr) *Expr) []*Expr {
	rewritten := map[*Expr]*Expr{}
	isKept := func(e *Expr) bool {
		if rewritten[e] == nil {
			rewritten[e] = replace(e)
		}
		return rewritten[e] == nil
	}
	for _, e := range sortedWhere(roots, isKept) {
		if args := lookUp(rewritten, e.Args); !slices.Equal(args, e.Args) {
			rewritten[e] = NewExpr(e.Op, args...)
			rewritten[e].Origin = e.Origin
		}
	}
	return lookUp(rewritten, roots)
}

// lookUp returns the expressions, with those that have a replacement replaced.
func lookUp(replacements map[*Expr]*Expr, exprs []*Expr) []*Expr {
	found := make([]*Expr, len(exprs))
	for i, e := range exprs {
		found[i] = cmp.Or(replacements[e], e)
	}
	return found
}
