package graph

import (
	"fmt"
	"reflect"
	"weak"

	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// readForeign gives an expression to each node that was added since the last call without eddy.
func (g *Graph) readForeign() {
	all := g.AllNodes()
	if removed := g.nextID() - len(all); removed != g.removed { // Gorgonia's rewrites remove nodes, which moves others
		g.read, g.removed = 0, removed
	}
	for ; g.read < len(all); g.read++ {
		g.exprOf(all[g.read])
	}
}

// nextID counts the nodes that were ever added.
func (g *Graph) nextID() int {
	return int(reflect.ValueOf(g.ExprGraph).Elem().FieldByName("counter").Uint())
}

func (g *Graph) exprOf(n *Node) *Expr {
	if e, ok := g.exprs[weak.Make(n)]; ok {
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
	if n.Graph() == g.ExprGraph && n.ID() >= 0 {
		g.record(n, e)
	}
	return e
}

var childrenField, _ = reflect.TypeFor[Node]().FieldByName("children")

// Children lists a node's arguments. Gorgonia's own look-up, by id, goes wrong once a node has been removed.
func Children(n *Node) []*Node {
	field := reflect.ValueOf(n).Elem().FieldByIndex(childrenField.Index)
	children := make([]*Node, field.Len())
	for i := range children {
		children[i] = (*Node)(field.Index(i).UnsafePointer())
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
