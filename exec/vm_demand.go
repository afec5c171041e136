package exec

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/unexported"
)

// demand is how likely a program is to read a node's value.
type demand uint8

const (
	rarely    demand = iota // the steps inside Conv2d, and most steps of gradients
	sometimes               // the gradients of inner nodes, and the steps that a program can hold
	always                  // the program's own nodes, and the gradients of inputs
)

// rateDemands gives each of the VM's nodes its demand.
func (v *VM) rateDemands() map[*graph.Node]demand {
	demands := make(map[*graph.Node]demand, len(v.nodes))
	isGradient := gradientNodes(v.nodes)
	usesGradient := map[*graph.Node]bool{}
	for _, n := range v.nodes {
		children := unexported.Children(n)
		usesGradient[n] = len(n.DerivOf()) > 0 && !unexported.Is[unexported.Constant](n) ||
			slices.ContainsFunc(children, func(child *graph.Node) bool { return usesGradient[child] })
		switch {
		case n.Op() == nil:
			demands[n] = always
		case unexported.Is[unexported.Constant](n):
			demands[n] = rarely // It has its value already.
		case isGradient[n]:
			// Gorgonia merges equal nodes, so a step such as Cos(x) may be the program's node too.
			// A watch must not see those, though: they include the logarithm of a negative base of Pow.
			if !usesGradient[n] && !v.checking {
				demands[n] = sometimes
			}
		case unexported.IsStepOf(n, "Rectify"):
			demands[n] = sometimes
			if x := children[0]; isConvolution(x) {
				demands[x] = sometimes // Publishing it would keep the ReLU out of the convolution's kernel.
			}
		case unexported.Is[unexported.Repeat](n), unexported.Is[unexported.Size](n):
			demands[n] = sometimes
		case isNorm(n), unexported.Function(n) == "⊙" && isNorm(children[1]): // Gorgonia returns a norm only after it has scaled and shifted it.
			demands[n] = sometimes
		case !unexported.IsStepOf(n, "Convolution") || isConvolution(n):
			demands[n] = always
		}
	}
	for _, n := range v.nodes {
		gradient := v.gradientOf(n)
		if gradient == nil || unexported.Is[unexported.Constant](gradient) {
			continue
		}
		if n.Op() == nil {
			demands[gradient] = always
		} else if demands[n] != rarely {
			demands[gradient] = max(demands[gradient], sometimes)
		}
	}
	return demands
}

func isNorm(n *graph.Node) bool {
	return unexported.Is[unexported.BatchNorm](n) || unexported.Is[unexported.GroupNorm](n)
}

// isConvolution reports whether a node is the result of Gorgonia's Conv2d.
func isConvolution(n *graph.Node) bool {
	return unexported.Is[unexported.Transpose](n) && unexported.IsStepOf(n, "Convolution")
}

// gradientNodes marks what gorgonia.Grad added to nodes that are sorted by id:
// the nodes that some gradient is computed from, but no differentiated node is.
func gradientNodes(nodes []*graph.Node) map[*graph.Node]bool {
	gradient, forward := map[*graph.Node]bool{}, map[*graph.Node]bool{}
	for _, n := range slices.Backward(nodes) {
		forward[n] = forward[n] || n.Deriv() != nil
		gradient[n] = !forward[n] && (gradient[n] || len(n.DerivOf()) > 0 || unexported.IsFromSymDiff(n))
		for _, child := range unexported.Children(n) {
			forward[child] = forward[child] || forward[n]
			gradient[child] = gradient[child] || gradient[n]
		}
	}
	return gradient
}
