package graph

import (
	"cmp"
	"errors"
	"slices"

	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// Try lets a model be written without a check after each line:
//
//	x = g.Try(nodes.ReLU(x))
//
// If err is not nil, the graph keeps it, with the calls that led to it, for [Graph.Err]. The result
// is then a stand-in that makes everything built from it fail with the same error. It has a value,
// and as many axes as a tensor can, each of length 1, so that code like x.Shape()[1] goes on to that check.
func (g *Graph) Try(n *Node, err error) *Node {
	if err == nil {
		return n
	}
	return g.fail(err, ir.Float32)
}

// fail keeps an error if it is the first, and returns a stand-in that carries it.
func (g *Graph) fail(err error, dtype ir.DType) *Node {
	if _, known := errors.AsType[siteError](err); !known {
		err = siteError{err, g.here().site()}
	}
	g.err = cmp.Or(g.err, err)
	carrier := New()
	carrier.err, carrier.poisoned = err, true
	value := ir.NewTensor(ir.Type{DType: dtype, Shape: slices.Repeat(ir.Shape{1}, ir.MaxRank)})
	return carrier.addInput(err.Error(), values.Dtype(dtype), value.Shape, values.Value(value, values.Dtype(dtype)))
}

// siteError is an error with the calls in the user's code that met it first.
type siteError struct {
	error
	site string
}

func (e siteError) Unwrap() error { return e.error }

func (e siteError) Error() string {
	if e.site == "" {
		return e.error.Error()
	}
	return e.error.Error() + " (at " + e.site + ")"
}

// Err returns the first error that [Graph.Try] saw, or that making an input, a parameter or a layer caused.
func (g *Graph) Err() error { return g.err }

// Of returns the graph that the nodes belong to. Its error is that of a stand-in
// among them, if there is one; even then the graph is not nil.
func Of(nodes ...*Node) (*Graph, error) {
	var g *Graph
	for _, n := range nodes {
		if n == nil {
			return New(), errors.New("a node is nil")
		}
		if n.Graph() == nil || g != nil && n.Graph() == g.ExprGraph { // Gorgonia's constants belong to no graph
			continue
		}
		own := Wrap(n.Graph())
		if own.poisoned {
			return own, own.err
		}
		if g != nil {
			return g, errors.New("the nodes belong to different graphs")
		}
		g = own
	}
	if g == nil {
		return New(), errors.New("no node belongs to a graph")
	}
	return g, nil
}
