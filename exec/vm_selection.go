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
	query       *query              // its outputs are those of published, and then the sources of deferred
	published   []*graph.Node       // the nodes whose values a run computes
	index       map[*graph.Node]int // the place of each in published
	reads       []*graph.Node       // the Read statements
	accumulated []*graph.Node       // the nodes that add each run's gradient to the one that they hold
	deferred    *deferral
}

func (v *VM) newSelection() (*selection, error) {
	s := v.selectRequired()
	required, err := v.graph.Exprs(s.published...)
	if err != nil {
		return nil, err
	}
	others, otherExprs := v.unpublished(s)
	// One call rewrites both lists, so that they go on sharing their expressions.
	exprs, err := v.gradients.apply(v.graph, slices.Concat(required, otherExprs))
	if err != nil {
		return nil, err
	}
	outputs := slices.Clone(exprs[:len(required)])
	s.deferred = newDeferral(others, exprs[len(required):], outputs)

	// A program that lists nodes in BindDualValues has said which gradients it wants, so even a small one gets no others.
	likely := func(n *graph.Node) bool { return v.demands[n] == sometimes }
	if v.options.TraceExec || len(v.options.DualNodes) == 0 && s.deferred.elements(likely) <= smallGraph {
		nodes, exprs := s.deferred.take(likely)
		for _, n := range nodes {
			s.publish(n)
		}
		outputs = append(outputs, exprs...)
	}
	// Saving all the weights would cost a run without gradients too much, so there the deferred values start from the published ones.
	hasGradients := slices.ContainsFunc(v.nodes, func(n *graph.Node) bool { return v.gradientOf(n) != nil })
	outputs = s.deferred.addSources(outputs, !hasGradients)
	s.query = newQuery(queryKey(outputs), outputs)
	return s, nil
}

// selectRequired starts a selection with the nodes that may not be deferred.
func (v *VM) selectRequired() *selection {
	s := &selection{index: map[*graph.Node]int{}}
	for _, n := range v.nodes {
		switch {
		case unexported.Is[unexported.Read](n):
			s.reads = append(s.reads, n)
			s.publish(unexported.Children(n)[0])
		case n.Op() != nil && (v.demands[n] == always || v.isListed(n)):
			s.publish(n)
		}
		if v.accumulates(n) {
			s.accumulated = append(s.accumulated, n)
			s.publish(n.Deriv())
			if n.Op() != nil {
				s.publish(n)
			}
		}
	}
	return s
}

// unpublished lists the nodes that need a value and are not yet in a selection, with their expressions.
// It leaves out those that cannot run: Gorgonia builds some for the gradients of inputs that nobody asked about.
func (v *VM) unpublished(s *selection) (nodes []*graph.Node, exprs []*graph.Expr) {
	for _, n := range v.nodes {
		if _, published := s.index[n]; published || !takesValue(n) {
			continue
		}
		if e := v.graph.Expr(n); e.Err == nil {
			nodes = append(nodes, n)
			exprs = append(exprs, e)
		}
	}
	return nodes, exprs
}

// takesValue reports whether a run gives a node its value. Inputs and constants have their own, and statements have no type and no value.
func takesValue(n *graph.Node) bool {
	return n.Op() != nil && n.Type() != nil && !unexported.Is[unexported.Constant](n)
}

// request makes later runs publish a deferred node, unless it is one that programs rarely hold. Those are read
// by functions that walk the whole graph, such as Clone, and would slow every later run.
func (v *VM) request(n *graph.Node) {
	if v.demands[n] == sometimes {
		v.demands[n] = always
		v.selection = nil
	}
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
func (v *VM) accumulates(n *graph.Node) bool {
	gradient := v.gradientOf(n)
	if !v.options.BindDualValues || gradient == nil || gradient.Shape().TotalSize() != n.Shape().TotalSize() {
		return false
	}
	if len(v.options.DualNodes) > 0 {
		return slices.Contains(v.options.DualNodes, n)
	}
	return v.demands[n] != rarely && !unexported.Is[unexported.Repeat](n)
}
