package exec

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/unexported"
)

// smallGraph is the number of elements up to which a run also publishes the values that programs seldom read.
const smallGraph = 1 << 16

// selection says what each run of a VM computes, and what becomes of it. The tape machine has a value for every node.
// Computing them all would forbid fusion and channels-last layouts, so those that are seldom read are deferred until they are.
type selection struct {
	query       *query        // its outputs are those of published, and then the sources of deferred
	published   []*graph.Node // the nodes whose values a run computes
	index       map[*graph.Node]int
	reads       []*graph.Node // the Read statements
	accumulated []*graph.Node // the nodes that add each run's gradient to the one that they hold
	deferred    *deferral
}

// demand is how likely a program is to read a node's value.
type demand uint8

const (
	rarely    demand = iota // the steps inside Conv2d, and most steps of gradients
	sometimes               // the gradients of inner nodes, and the steps that a program can hold
	always                  // the program's own nodes, and the gradients of inputs
)

func (v *VM) newSelection() (*selection, error) {
	s := &selection{index: map[*graph.Node]int{}}
	demands := v.demands()
	for _, n := range v.nodes {
		switch {
		case unexported.Is[unexported.Read](n):
			s.reads = append(s.reads, n)
			s.publish(unexported.Children(n)[0])
		case n.Op() != nil && (demands[n] == always || v.requested[n] || v.isListed(n)):
			s.publish(n)
		}
		if v.accumulates(n, demands[n]) {
			s.accumulated = append(s.accumulated, n)
			s.publish(n.Deriv())
			if n.Op() != nil {
				s.publish(n)
			}
		}
	}
	required, err := v.graph.Exprs(s.published...)
	if err != nil {
		return nil, err
	}

	// Gorgonia builds some steps that cannot run, such as the gradients of inputs that nobody asked about.
	var others []*graph.Node
	exprs := required
	for _, n := range v.nodes {
		if _, published := s.index[n]; published || n.Op() == nil || n.Type() == nil || unexported.Is[unexported.Constant](n) {
			continue
		}
		if e := v.graph.Expr(n); e.Err == nil {
			others = append(others, n)
			exprs = append(exprs, e)
		}
	}
	if exprs, err = v.gradients.apply(v.graph, exprs); err != nil {
		return nil, err
	}
	outputs := slices.Clone(exprs[:len(required)])
	s.deferred = newDeferral(others, exprs[len(required):], outputs)

	if likely := func(n *graph.Node) bool { return demands[n] == sometimes }; v.options.TraceExec || s.deferred.elements(likely) <= smallGraph {
		nodes, exprs := s.deferred.take(likely)
		for _, n := range nodes {
			s.publish(n)
		}
		outputs = append(outputs, exprs...)
	}
	// Without gradients, a run would spend more on saving the weights than deferral gains, so deferred values start from published ones.
	isInference := !slices.ContainsFunc(v.nodes, func(n *graph.Node) bool { return v.gradientOf(n) != nil })
	outputs = s.deferred.addSources(outputs, isInference)
	s.query = newQuery(queryKey(outputs), outputs)
	return s, nil
}

func (s *selection) publish(n *graph.Node) {
	if _, ok := s.index[n]; !ok {
		s.index[n] = len(s.published)
		s.published = append(s.published, n)
	}
}

// gradientOf returns the node of n's gradient, or nil if the VM runs none.
func (v *VM) gradientOf(n *graph.Node) *graph.Node {
	if n.Deriv() == nil || !v.has(n.Deriv()) {
		return nil
	}
	return n.Deriv()
}

// isListed reports whether BindDualValues or WithWatchlist names a node.
func (v *VM) isListed(n *graph.Node) bool {
	return slices.Contains(v.options.DualNodes, n) || slices.Contains(v.options.WatchNodes, n)
}

// accumulates reports whether BindDualValues applies to a node. With no
// arguments, it applies to the inputs and to every node that a program can hold.
func (v *VM) accumulates(n *graph.Node, d demand) bool {
	gradient := v.gradientOf(n)
	if !v.options.BindDualValues || gradient == nil || gradient.Shape().TotalSize() != n.Shape().TotalSize() {
		return false
	}
	if len(v.options.DualNodes) > 0 {
		return slices.Contains(v.options.DualNodes, n)
	}
	return d != rarely && !unexported.Is[unexported.Repeat](n)
}

// demands rates each node.
func (v *VM) demands() map[*graph.Node]demand {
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
		case unexported.Is[unexported.Repeat](n):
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
