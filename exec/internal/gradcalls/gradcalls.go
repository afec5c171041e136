// Package gradcalls works out from a graph which calls of gorgonia.Grad were made on it.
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

// Call is one call of gorgonia.Grad or gorgonia.Backpropagate.
type Call struct {
	Costs []*graph.Node // the Deriv of each is the seed of the backward pass
	Inner []*graph.Node // the other nodes that got their Deriv from this call, inputs included
}

// history assigns each differentiated node to its call.
type history map[*graph.Node]*Call

// Find lists a graph's calls, oldest first. Its error says that one of them returned a gradient that cannot be made right.
func Find(g *graph.Graph) ([]*Call, error) {
	differentiated := slices.DeleteFunc(slices.Clone(g.AllNodes()), func(n *graph.Node) bool { return n.Deriv() == nil })
	slices.SortFunc(differentiated, func(a, b *graph.Node) int { return cmp.Compare(b.ID(), a.ID()) })
	h := history{}
	var calls []*Call
	givers := map[*graph.Node][]*graph.Node{} // the consumers that may have given each node its gradient, once for each use
	for _, n := range differentiated {
		if len(givers[n]) == 0 {
			h[n] = &Call{Costs: []*graph.Node{n}}
			calls = append(calls, h[n])
		} else {
			h.assign(n, givers[n])
		}
		for _, child := range unexported.Children(n) {
			if child.Deriv() != nil && mayHaveGiven(n, child) {
				givers[child] = append(givers[child], n)
			}
		}
	}
	calls = slices.DeleteFunc(calls, func(call *Call) bool { return len(call.Costs) == 0 })
	slices.SortFunc(calls, func(a, b *Call) int { return byTime(a.Costs[0], b.Costs[0]) })
	for _, call := range calls {
		if err := h.checkOverlap(g, call); err != nil {
			return nil, err
		}
	}
	return calls, nil
}

// byTime orders two nodes by when they got their gradients. Ids count up, and so does the DerivOf of a gradient that they share.
func byTime(a, b *graph.Node) int {
	if a.Deriv() != b.Deriv() {
		return cmp.Compare(a.Deriv().ID(), b.Deriv().ID())
	}
	sharers := a.Deriv().DerivOf()
	return cmp.Compare(slices.Index(sharers, a), slices.Index(sharers, b))
}

// mayHaveGiven reports whether a node's gradient can have come from that of a consumer.
func mayHaveGiven(consumer, n *graph.Node) bool {
	function := unexported.Function(consumer)
	if consumer.Deriv() == n.Deriv() { // Of Gorgonia's ops, only sums and differences pass a gradient on unchanged.
		passesOn := function == "+" || function == "-" || !unexported.IsBuiltin(consumer)
		return passesOn && byTime(consumer, n) < 0
	}
	// Gorgonia cancels two negations, and so gives n a gradient that is older than the consumer's.
	if (function == "neg" || function == "-") && unexported.Function(consumer.Deriv()) == "neg" && unexported.Children(consumer.Deriv())[0] == n.Deriv() {
		return true
	}
	return byTime(consumer, n) < 0
}

// assign puts a node in the call of its latest giver: the earlier calls did not reach it, or it would have had its gradient then.
func (h history) assign(n *graph.Node, givers []*graph.Node) {
	call := h[slices.MaxFunc(givers, byTime)]
	h[n] = call
	call.Inner = append(call.Inner, n)
	elsewhere := slices.DeleteFunc(slices.Clone(givers), func(giver *graph.Node) bool { return h[giver] == call })
	// A gradient with more terms than that call has givers shows that the costs were the outputs of one Backpropagate.
	if len(elsewhere) > 0 && terms(n) > len(givers)-len(elsewhere) {
		for _, giver := range elsewhere {
			h.merge(h[giver], call)
		}
	}
}

// terms counts the contributions that Gorgonia added up to make a node's gradient.
func terms(n *graph.Node) int {
	count := 1
	for sum := n.Deriv(); unexported.Function(sum) == "+"; sum = unexported.Children(sum)[0] {
		if owners := sum.DerivOf(); len(owners) > 0 && owners[0] != n {
			break
		}
		count++
	}
	return count
}

// merge moves all of one call's nodes to another, and leaves the first empty.
func (h history) merge(from, to *Call) {
	if from == to {
		return
	}
	for _, n := range slices.Concat(from.Costs, from.Inner) {
		h[n] = to
	}
	to.Costs = append(to.Costs, from.Costs...)
	to.Inner = append(to.Inner, from.Inner...)
	*from = Call{}
}
