package gradcalls

import (
	"errors"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/unexported"
)

var errOverlap = errors.New("gorgonia.Grad was called more than once for the same input, " +
	"and then returns the earlier gradient or only a part of the new one; use autodiff.Grad")

// use is a node of one call, with an argument that has its gradient from another call.
type use struct{ consumer, arg *graph.Node }

// checkOverlap refuses a call that asked again for the gradient of an input. Gorgonia then returns the first
// contribution that reaches the input, or else its earlier gradient. That is right only if the cost uses the input just once.
func (h history) checkOverlap(g *graph.Graph, call *Call) error {
	var uses []use
	askedAgain := false
	for _, n := range call.Nodes {
		overlaps, hasTerm := false, false
		for _, arg := range unexported.Children(n) {
			switch {
			case h[arg] == nil || h[arg] == call:
			case isTermOf(arg, n):
				hasTerm = true
			default:
				overlaps = true
				uses = append(uses, use{n, arg})
			}
		}
		// The call differentiated n, so some input under n was asked for. If none got its gradient now, one had it already.
		if overlaps && !hasTerm && !h.reachesInput(n, call) {
			askedAgain = true
		}
	}
	if !askedAgain {
		return nil
	}
	used := map[*graph.Node]bool{}
	for _, u := range uses {
		if u.arg.Op() != nil || used[u.arg] || !hasSoundGradient(g, u.consumer) {
			return errOverlap
		}
		used[u.arg] = true
	}
	return nil
}

// isTermOf reports whether an argument may be a term of the same cost as its consumer, and so only seems to be of another call.
func isTermOf(arg, consumer *graph.Node) bool {
	return isSeed(arg.Deriv()) && mayHaveGiven(consumer, arg, arg.Deriv())
}

// reachesInput reports whether a node depends on an input that got its gradient from a call.
func (h history) reachesInput(n *graph.Node, call *Call) bool {
	for under := range below(n) {
		if h[under] == call && len(unexported.Children(under)) == 0 {
			return true
		}
	}
	return false
}

// hasSoundGradient reports whether the nodes that Gorgonia builds for the gradient of n's op are
// right under eddy. The others have wrong formulas, or need state that only the op's own Do leaves.
func hasSoundGradient(g *graph.Graph, n *graph.Node) bool {
	switch unexported.Op(n.Op()).(type) {
	case unexported.Binary, unexported.Product, unexported.Sum, unexported.Reshape, unexported.Transpose, unexported.Im2Col:
		return true
	case unexported.Unary:
		return unexported.Function(n) != "log2" && unexported.Function(n) != "invSqrt"
	}
	return !unexported.IsBuiltin(n) && g.Expr(n).IsPure() // That leaves eddy's own ops.
}
