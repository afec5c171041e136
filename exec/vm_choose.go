package exec

import (
	"slices"

	"github.com/eddy/eddy/graph"
)

// choose lists what to publish: all but the steps inside Gorgonia's functions and gradients.
func (v *VM) choose() (err error) {
	inner, backward := v.graph.Inner(), gradientSteps(v.nodes)
	var fetch []*graph.Node
	for _, n := range v.nodes {
		if isLeafGradient(n) || n.Op() != nil && !inner[n] && !backward[n] {
			fetch, v.published = append(fetch, n), append(v.published, publication{node: n, target: graph.ReadTarget(n)})
		}
	}
	v.whole, err = v.query(fetch)
	return err
}

// gradientSteps marks the nodes that gorgonia.Grad added: those under a gradient and under no node that has one.
func gradientSteps(all []*graph.Node) map[*graph.Node]bool {
	gradient, forward := map[*graph.Node]bool{}, map[*graph.Node]bool{}
	for _, n := range slices.Backward(all) {
		forward[n] = forward[n] || n.Deriv() != nil
		gradient[n] = !forward[n] && (gradient[n] || len(n.DerivOf()) > 0)
		for _, child := range graph.Children(n) {
			forward[child], gradient[child] = forward[child] || forward[n], gradient[child] || gradient[n]
		}
	}
	// It also builds gradients for inputs that nobody asked about, which hang from the others.
	isStep := func(n *graph.Node) bool { return gradient[n] && !isLeafGradient(n) && len(graph.Children(n)) > 0 }
	for _, n := range all {
		if !forward[n] && graph.ReadTarget(n) == nil && slices.ContainsFunc(graph.Children(n), isStep) {
			gradient[n] = true
		}
	}
	return gradient
}

func isLeafGradient(n *graph.Node) bool {
	return slices.ContainsFunc(n.DerivOf(), func(of *graph.Node) bool { return of.Op() == nil })
}
