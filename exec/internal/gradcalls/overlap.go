package gradcalls

import (
	"errors"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/unexported"
)

var errOverlap = errors.New("gorgonia.Grad was called more than once for the same input, " +
	"and then returns the earlier gradient or only a part of the new one; use autodiff.Grad")

// use is a node of one call, with an argument that has its gradient from an earlier call.
type use struct{ consumer, arg *graph.Node }

// checkOverlap refuses a call that asked again for the gradient of an input. Gorgonia then returns the first
// contribution that reaches the input, or else its earlier gradient. That is right only if the cost uses the input just once.
func (h history) checkOverlap(g *graph.Graph, call *Call) error {
	var uses []use
	askedAgain := false
	for _, n := range slices.Concat(call.Costs, call.Inner) {
		var earlier []*graph.Node
		for _, arg := range unexported.Children(n) {
			if h[arg] != nil && h[arg] != call && byTime(arg, n) < 0 {
				earlier = append(earlier, arg)
				uses = append(uses, use{n, arg})
			}
		}
		// The call differentiated n, so some input under n was asked for. If none got its gradient now, one had it already.
		if len(earlier) > 0 && !h.reachesInput(n, call, map[*graph.Node]bool{}) {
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

// reachesInput reports whether a node depends on an input that got its gradient from a call.
func (h history) reachesInput(n *graph.Node, call *Call, seen map[*graph.Node]bool) bool {
	if seen[n] {
		return false
	}
	seen[n] = true
	children := unexported.Children(n)
	if len(children) == 0 {
		return h[n] == call
	}
	return slices.ContainsFunc(children, func(child *graph.Node) bool { return h.reachesInput(child, call, seen) })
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
