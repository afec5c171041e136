package graph

import (
	"cmp"
	"fmt"
	"slices"
	"weak"

	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/internal/unexported"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// readForeign gives an expression to each foreign node that has none yet.
// A node is foreign if it was added through Gorgonia's API instead of eddy's.
func (g *Graph) readForeign() {
	all := g.AllNodes()
	// Gorgonia's rewrites remove nodes, which moves others, so the whole list must then be read again.
	if removed := unexported.NextID(g.ExprGraph) - len(all); removed != g.removed {
		g.read = 0
		g.removed = removed
	}
	for ; g.read < len(all); g.read++ {
		g.exprOf(all[g.read])
	}
}

// known returns the expression that a node already has, or nil.
func (g *Graph) known(n *Node) *Expr { return g.exprs[weak.Make(n)] }

// exprOf returns a node's expression, and translates the node if it has none yet.
func (g *Graph) exprOf(n *Node) *Expr {
	if e := g.known(n); e != nil {
		return e
	}
	if n.Op() == nil {
		t, err := typeOf(n)
		e := g.recordLeaf(n, Input, t, new(Origin))
		e.Err = cmp.Or(err, checkNotMerged(n))
		return e
	}
	e := g.translate(n)
	if e.Node() != nil { // The expression stands for another node already, and this one needs its own.
		e = e.Apply(op.Reshape{}, e.Shape())
	}
	new(Origin).Stamp(e)
	if n.Graph() == g.ExprGraph && n.ID() >= 0 {
		g.record(n, e)
	}
	return e
}

// checkNotMerged refuses an input that stands for several of the program's, whose values would overwrite one another.
func checkNotMerged(input *Node) error {
	if unexported.IsNamed(input) || input.Graph() == nil || !unexported.WasMadeTwice(input) {
		return nil
	}
	return fmt.Errorf("several inputs of %v and shape %v have no name, so Gorgonia has merged them into one; give each a name with WithName",
		input.Dtype(), input.Shape())
}

// translate says in eddy's ops what a foreign node computes.
func (g *Graph) translate(n *Node) *Expr {
	if isIop(n) {
		return g.iopValue(n, nil)
	}
	args := g.argumentsOf(n)
	if i := slices.IndexFunc(args, func(e *Expr) bool { return e.Err != nil }); i >= 0 {
		return Failed("%w", args[i].Err)
	}
	if ours, ok := n.Op().(*adapter); ok { // The node is eddy's own, in a clone of its graph.
		return NewExpr(ours.expr.Op, args...)
	}
	switch unexported.Op(n.Op()).(type) {
	case unexported.Read:
		return args[0]
	case unexported.Set:
		return args[0].Update(ir.Assign{}, args[1])
	}
	want, err := typeOf(n)
	if err != nil {
		return Failed("%w", err)
	}
	e := builtin{g, n, args, want}.expr()
	if e != nil && e.Err == nil && !slices.Equal(e.Type.Shape, want.Shape) {
		e = e.reshapeFollowing(want.Shape) // Gorgonia drops and adds axes of length 1.
	}
	if e == nil || e.Err != nil || e.Type.DType != want.DType {
		return newOpaque(n, args, n)
	}
	return e
}

// argumentsOf returns the expressions of a node's children, as the node's op receives them.
func (g *Graph) argumentsOf(n *Node) []*Expr {
	var args []*Expr
	for _, child := range unexported.Children(n) {
		if isIop(child) && isUsersOp(n) {
			args = append(args, g.iopValue(child, n))
		} else {
			args = append(args, g.exprOf(child))
		}
	}
	return args
}

func typeOf(n *Node) (ir.Type, error) {
	if n.Type() == nil {
		return ir.Type{}, fmt.Errorf("node %q has no type", n.Name())
	}
	t, err := values.TypeOf(n.Dtype(), n.Shape())
	if err != nil {
		return t, fmt.Errorf("node %q: %w", n.Name(), err)
	}
	if declared, ok := n.Type().(gorgonia.TensorType); ok && n.Op() == nil && declared.Dims > 0 && len(t.Shape) == 0 {
		return t, fmt.Errorf("node %q: it has %d axes but no shape", n.Name(), declared.Dims)
	}
	return t, nil
}
