// Package gradcalls works out from a graph which costs gorgonia.Grad differentiated, and which gradients belong to each.
//
// Gorgonia keeps no record of its calls. It gives each node between a cost and the chosen inputs one gradient,
// its Deriv, in the first call that reaches the node. Later calls skip that node, and pass nothing on below it.
package gradcalls

import (
	"cmp"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/unexported"
)

// Call is a call of gorgonia.Grad or gorgonia.Backpropagate. Where the cost is
// a sum whose terms share no node, each term counts as the cost of a call of its own.
type Call struct {
	Costs []*graph.Node
	Seeds []*graph.Node // the gradient that each cost starts with
	Nodes []*graph.Node // all that got their Deriv from this call
}

// history assigns each differentiated node to its call.
type history map[*graph.Node]*Call

// Find lists the calls that computed some gradient, each after those on whose gradients its costs are built.
// Its error says that one of them returned a gradient that cannot be made right.
func Find(g *graph.Graph) ([]*Call, error) {
	differentiated := slices.DeleteFunc(slices.Clone(g.AllNodes()), func(n *graph.Node) bool { return n.Deriv() == nil })
	slices.SortFunc(differentiated, byID)
	h := history{}
	var calls []*Call
	consumers := map[*graph.Node][]*graph.Node{} // the differentiated ones, once for each use
	for _, n := range slices.Backward(differentiated) {
		// Every call of Grad starts from one constant, which sums pass on. So a node that has it may be a cost
		// or a term of one. It starts a call of its own, and calls are merged when they turn out to share a node.
		if isSeed(n.Deriv()) || len(consumers[n]) == 0 {
			h[n] = &Call{Costs: []*graph.Node{n}, Seeds: []*graph.Node{n.Deriv()}, Nodes: []*graph.Node{n}}
			calls = append(calls, h[n])
		} else {
			h.assign(n, consumers[n])
		}
		for _, arg := range unexported.Children(n) {
			consumers[arg] = append(consumers[arg], n)
		}
	}
	calls = slices.DeleteFunc(calls, func(call *Call) bool { return len(call.Costs) == 0 })
	slices.SortFunc(calls, func(a, b *Call) int { return byID(slices.MaxFunc(a.Costs, byID), slices.MaxFunc(b.Costs, byID)) })
	for _, call := range calls {
		call.dropNestedCosts()
		if err := h.checkOverlap(g, call); err != nil {
			return nil, err
		}
	}
	hasOnlySeeds := func(call *Call) bool { return len(call.Nodes) == 1 }
	return slices.DeleteFunc(calls, hasOnlySeeds), nil
}

func byID(a, b *graph.Node) int { return cmp.Compare(a.ID(), b.ID()) }

// isSeed reports whether a gradient is a constant or an input, or the negation of one.
func isSeed(gradient *graph.Node) bool {
	if unexported.Function(gradient) == "neg" {
		return isSeed(unexported.Children(gradient)[0])
	}
	return gradient.Op() == nil || unexported.Is[unexported.Constant](gradient)
}

// assign puts a node in the call of the consumers that its gradient came from.
func (h history) assign(n *graph.Node, consumers []*graph.Node) {
	terms := termsOf(n, consumers)
	if slices.ContainsFunc(consumers, func(c *graph.Node) bool { return h[c] != h[consumers[0]] }) {
		consumers = contributors(n, terms, consumers)
	}
	call := h[consumers[0]]
	for _, c := range consumers[1:] {
		call = h.merge(h[c], call)
	}
	h[n] = call
	call.Nodes = append(call.Nodes, n)
	// An output of Backpropagate that lies under another has its own seed as its first term.
	if len(terms) > len(consumers) && isSeed(terms[0]) {
		call.Costs = append(call.Costs, n)
		call.Seeds = append(call.Seeds, terms[0])
	}
}

// merge moves all of the smaller of two calls to the larger, which it returns. The smaller is left empty.
func (h history) merge(from, to *Call) *Call {
	if from == to {
		return to
	}
	if len(from.Nodes) > len(to.Nodes) {
		from, to = to, from
	}
	for _, n := range from.Nodes {
		h[n] = to
	}
	to.Costs = append(to.Costs, from.Costs...)
	to.Seeds = append(to.Seeds, from.Seeds...)
	to.Nodes = append(to.Nodes, from.Nodes...)
	*from = Call{}
	return to
}

// dropNestedCosts removes the costs that are terms of another. They get their seed from that one, and would count twice.
func (c *Call) dropNestedCosts() {
	if len(c.Costs) == 1 {
		return
	}
	var args []*graph.Node
	for _, cost := range c.Costs {
		args = append(args, unexported.Children(cost)...)
	}
	nested := below(args...)
	for i, cost := range slices.Backward(c.Costs) {
		if nested[cost] && c.Seeds[i] == cost.Deriv() {
			c.Costs = slices.Delete(c.Costs, i, i+1)
			c.Seeds = slices.Delete(c.Seeds, i, i+1)
		}
	}
}

// below marks the roots and the nodes that they are computed from.
func below(roots ...*graph.Node) map[*graph.Node]bool {
	marked := map[*graph.Node]bool{}
	for pending := slices.Clone(roots); len(pending) > 0; {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !marked[n] {
			pending = append(pending, unexported.Children(n)...)
		}
		marked[n] = true
	}
	return marked
}
