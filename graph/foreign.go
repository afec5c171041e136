package graph

import (
	"fmt"
	"reflect"

	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// readForeign gives an expression to each node that was added since the last call without eddy.
func (g *Graph) readForeign() {
	all := g.AllNodes()
	for ; g.read < len(all); g.read++ {
		g.exprOf(all[g.read])
	}
}

func (g *Graph) exprOf(n *Node) *Expr {
	if e, ok := g.exprs[n.ID()]; ok && e.Node() == n {
		return e
	}
	origin := new(Origin)
	if n.Op() == nil {
		t, err := typeOf(n)
		e := g.recordLeaf(n, Input, t, origin)
		e.Err = err
		return e
	}
	var args []*Expr
	for _, child := range Children(n) {
		args = append(args, g.exprOf(child))
	}
	e := g.translate(n, args)
	if e.Node() != nil { // it stands for another node already
		e = e.Apply(op.Reshape{}, e.Shape())
	}
	origin.Stamp(e)
	if n.Graph() == g.ExprGraph && n.ID() >= 0 && g.Node(n.ID()) == n {
		g.record(n, e)
	}
	return e
}

// Children lists a node's arguments.
func Children(n *Node) []*Node {
	if n.Graph() == nil || n.ID() < 0 {
		return nil
	}
	var children []*Node
	for each := n.Graph().From(n.ID()); each.Next(); {
		children = append(children, each.Node().(*Node))
	}
	return children
}

func typeOf(n *Node) (ir.Type, error) {
	if n.Type() == nil {
		return ir.Type{}, fmt.Errorf("node %q has no type", n.Name())
	}
	t, err := values.TypeOf(n.Dtype(), n.Shape())
	if declared, ok := n.Type().(gorgonia.TensorType); ok && n.Op() == nil && declared.Dims > 0 && len(t.Shape) == 0 {
		err = fmt.Errorf("it has %d axes but no shape", declared.Dims)
	}
	if err != nil {
		return t, fmt.Errorf("node %q: %w", n.Name(), err)
	}
	return t, nil
}

// ReadTarget returns where a node made by gorgonia.Read puts its value, and nil for any other node.
func ReadTarget(n *Node) *gorgonia.Value {
	if kindOf(n) != "readOp" {
		return nil
	}
	return (*gorgonia.Value)(reflect.ValueOf(n.Op()).FieldByName("into").UnsafePointer())
}
