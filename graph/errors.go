package graph

import (
	"cmp"
	"errors"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Try lets a model be written without a check after each line:
//
//	x = g.Try(nodes.ReLU(x))
//
// If err is not nil, the graph keeps it, with the caller's line, for [Graph.Err]. The result
// is then a stand-in that makes everything built from it fail with the same error.
func (g *Graph) Try(n *Node, err error) *Node {
	if err == nil {
		return n
	}
	if _, known := errors.AsType[siteError](err); !known {
		err = siteError{err, g.here().site()}
	}
	g.err = cmp.Or(g.err, err)
	carrier := New()
	carrier.err, carrier.poisoned = err, true
	return gorgonia.NewScalar(carrier.ExprGraph, tensor.Float32, gorgonia.WithName(err.Error()))
}

// siteError is an error with the line of the user's code that met it first.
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
