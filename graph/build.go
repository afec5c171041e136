package graph

import (
	"cmp"
	"errors"
	"fmt"
	"weak"

	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/internal/unexported"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/op"
)

// Apply adds a node that applies an op. Every call gives a new node: none is
// ever merged with another, whatever Gorgonia's hashes say.
func Apply(o op.Op, args ...*Node) (*Node, error) {
	if o == nil {
		return nil, errors.New("the op is nil")
	}
	return Build(func(in []*Expr) *Expr { return NewExpr(o, in...) }, args...)
}

// Build adds the nodes of the expression that formula makes from the arguments.
func Build(formula func(args []*Expr) *Expr, args ...*Node) (*Node, error) {
	g, err := Of(args...)
	if err != nil {
		return nil, err
	}
	in, err := g.Exprs(args...)
	if err != nil {
		return nil, err
	}
	built, err := g.Materialise(formula(in))
	if err != nil {
		return nil, err
	}
	return built[0], nil
}

// Exprs returns the expressions of nodes of this graph.
func (g *Graph) Exprs(nodes ...*Node) ([]*Expr, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.readForeign()
	exprs := make([]*Expr, len(nodes))
	for i, n := range nodes {
		// Gorgonia's constants belong to no graph, and so are welcome in any.
		if n == nil || n.Graph() != g.ExprGraph && n.Graph() != nil {
			_, err := Of(n)
			return nil, cmp.Or(err, errors.New("a node belongs to another graph"))
		}
		exprs[i] = g.exprOf(n)
		if exprs[i].Err != nil {
			return nil, exprs[i].Err
		}
	}
	return exprs, nil
}

// Expr is [Graph.Exprs] for one node, with any error carried by the result.
func (g *Graph) Expr(n *Node) *Expr {
	exprs, err := g.Exprs(n)
	if err != nil {
		return Failed("%w", err)
	}
	return exprs[0]
}

// Materialise returns a node for each expression, adding those that have none yet.
func (g *Graph) Materialise(exprs ...*Expr) ([]*Node, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.readForeign()
	origin := g.here()
	for _, e := range exprs {
		if e.Err != nil {
			return nil, e.Err
		}
		origin.Stamp(e)
	}
	for _, e := range sortedWhere(exprs, func(e *Expr) bool { return e.Node() == nil }) {
		n, err := g.add(e)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.Op.Name(), err)
		}
		g.record(n, e)
	}
	nodes := make([]*Node, len(exprs))
	for i, e := range exprs {
		nodes[i] = e.Node()
	}
	return nodes, nil
}

func (g *Graph) record(n *Node, e *Expr) {
	e.node = weak.Make(n)
	g.exprs[e.node] = e
}

// add makes the node for an expression whose arguments have theirs.
func (g *Graph) add(e *Expr) (*Node, error) {
	if constant, ok := e.Op.(op.Constant); ok {
		// Gorgonia's own constants merge when they print alike, so ours are inputs with names of their own.
		// Each has a copy of the value, which Gorgonia's machines may overwrite.
		dtype := values.Dtype(e.Type.DType)
		value := values.Value(constant.Value.As(e.Type.DType), dtype)
		return g.addInput(fmt.Sprint("eddy constant ", e.serial), dtype, e.Type.Shape, value), nil
	}
	children := make([]*Node, len(e.Args))
	for i, arg := range e.Args {
		children[i] = arg.Node()
	}
	// If the hash collides with an existing node's, Gorgonia returns that node. Another salt then gives another hash.
	for salt := uint32(0); ; salt++ {
		wanted := &adapter{e, salt}
		unexported.AnnounceNode(g.ExprGraph)
		n, err := gorgonia.ApplyOp(wanted, children...)
		if err != nil || n.Op() == gorgonia.Op(wanted) {
			return n, err
		}
	}
}
