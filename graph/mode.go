package graph

import (
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/internal/unexported"
	"github.com/eddy/eddy/ir"
)

// trainingLeaf returns the leaf that holds the graph's mode, and adds it if need be. The caller holds the mutex.
func (g *Graph) trainingLeaf() *Expr {
	if g.training == nil {
		n := g.addInput("eddy training", tensor.Int32, nil, gorgonia.NewI32(1))
		unexported.OmitFromRoots(n)
		g.training = g.leafOf(n, Input, ir.Type{DType: ir.Int32})
	}
	return g.training
}

// leafOf records a node as a leaf, unless it is one already. That happens in a
// clone of a graph, where adding an input of a known name gives the existing node.
func (g *Graph) leafOf(n *Node, role Role, t ir.Type) *Expr {
	e := g.known(n)
	if e == nil {
		e = g.recordLeaf(n, role, t, new(Origin))
	}
	e.Role = role
	return e
}
