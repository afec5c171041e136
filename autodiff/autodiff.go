// Package autodiff differentiates graphs in reverse mode, in time linear in their
// size. Gradients are ordinary nodes, on their forward node's device: they can be
// differentiated again, and any number can be taken on one graph. Gorgonia's
// built-in ops are differentiated by eddy's own rules.
package autodiff

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// StopGradient is x, as a constant to every gradient.
func StopGradient(x *graph.Node) (*graph.Node, error) { return nodes.StopGradient(x) }

// Grad returns the gradient of a loss, which has one element, with respect to
// each of any nodes. It is zero for a node on which the loss does not depend.
func Grad(loss *graph.Node, wrt ...*graph.Node) ([]*graph.Node, error) {
	return derive(func(in [][]*graph.Expr) ([]*graph.Expr, error) { return Gradients(in[0][0], in[1]) }, []*graph.Node{loss}, wrt)
}

// VJP returns the vector-Jacobian products: the gradients of wrt, when seeds are those of the outputs.
func VJP(outputs, seeds, wrt []*graph.Node) ([]*graph.Node, error) {
	return derive(func(in [][]*graph.Expr) ([]*graph.Expr, error) { return Backprop(in[0], in[1], in[2]) }, outputs, seeds, wrt)
}

// JVP returns the Jacobian-vector products: how fast the outputs change when the inputs move along the tangents.
func JVP(outputs, inputs, tangents []*graph.Node) ([]*graph.Node, error) {
	return derive(func(in [][]*graph.Expr) ([]*graph.Expr, error) {
		// A VJP is linear in its seeds, so differentiating it by them transposes it again, which gives the JVP.
		seeds := make([]*graph.Expr, len(in[0]))
		for i, output := range in[0] {
			seeds[i] = output.Full(0)
		}
		pulled, err := Backprop(in[0], seeds, in[1])
		if err != nil {
			return nil, err
		}
		return Backprop(pulled, in[2], seeds)
	}, outputs, inputs, tangents)
}

// derive turns lists of nodes into lists of expressions, calls f on them, and adds nodes for its results.
func derive(f func([][]*graph.Expr) ([]*graph.Expr, error), lists ...[]*graph.Node) ([]*graph.Node, error) {
	g, err := graph.Of(slices.Concat(lists...)...)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(lists, func(list []*graph.Node) bool { return len(list) == 0 }) {
		return nil, errors.New("autodiff: a list of nodes is empty")
	}
	in := make([][]*graph.Expr, len(lists))
	for i, list := range lists {
		if in[i], err = g.Exprs(list...); err != nil {
			return nil, err
		}
	}
	derived, err := f(in)
	if err != nil {
		return nil, fmt.Errorf("autodiff: %w", err)
	}
	return g.Materialise(derived...)
}
