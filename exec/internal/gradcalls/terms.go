package gradcalls

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/unexported"
)

// termsOf splits a node's gradient into the contributions that Gorgonia added up, one for each use of the node.
func termsOf(n *graph.Node, consumers []*graph.Node) []*graph.Node {
	var terms []*graph.Node
	sum := n.Deriv()
	// A sum that is a consumer's own gradient was passed on whole, and is one term.
	isPassedOn := func(c *graph.Node) bool { return c.Deriv() == sum && passesOn(c, n) }
	for unexported.Function(sum) == "+" && !slices.ContainsFunc(consumers, isPassedOn) {
		operands := unexported.Children(sum)
		terms = append(terms, operands[1])
		sum = operands[0]
	}
	terms = append(terms, sum)
	slices.Reverse(terms)
	return terms
}

// passesOn reports whether a consumer gives n its own gradient unchanged.
func passesOn(consumer, n *graph.Node) bool {
	function := unexported.Function(consumer)
	return function == "+" || function == "-" && unexported.Children(consumer)[0] == n
}

// contributors finds for each term of a node's gradient the consumer that it came from. It returns at least one.
func contributors(n *graph.Node, terms, consumers []*graph.Node) []*graph.Node {
	// If several may have given a term, the earliest did: after it, the node had a gradient and was skipped.
	candidates := slices.SortedFunc(slices.Values(consumers), byTime)
	var found []*graph.Node
	for _, term := range terms {
		if i := slices.IndexFunc(candidates, func(c *graph.Node) bool { return mayHaveGiven(c, n, term) }); i >= 0 {
			found = append(found, candidates[i])
			candidates = slices.Delete(candidates, i, i+1)
		}
	}
	// The SymDiff of a user's op may give a term of any form. Each term came from some consumer all the same.
	unexplained := min(len(terms)-len(found), len(candidates))
	return append(found, candidates[len(candidates)-unexplained:]...)
}

// byTime orders nodes by when they got their gradients. Ids count up, and so does the DerivOf of a gradient that two share.
func byTime(a, b *graph.Node) int {
	if a.Deriv() != b.Deriv() {
		return byID(a.Deriv(), b.Deriv())
	}
	sharers := a.Deriv().DerivOf()
	return slices.Index(sharers, a) - slices.Index(sharers, b)
}

// mayHaveGiven reports whether a term of n's gradient has the form of a consumer's contribution.
func mayHaveGiven(consumer, n, term *graph.Node) bool {
	incoming := consumer.Deriv()
	switch function := unexported.Function(consumer); {
	case function == "+" || function == "-" || function == "neg":
		if unexported.Is[unexported.Sum](term) && n.IsScalar() && !consumer.IsScalar() { // The scalar was broadcast.
			term = unexported.Children(term)[0]
		}
		// The same node may be both operands of a difference.
		operands := unexported.Children(consumer)
		negates := function != "+" && operands[len(operands)-1] == n
		return passesOn(consumer, n) && term == incoming || negates && (isNegation(term, incoming) || isNegation(incoming, term))
	case term == incoming:
		return !unexported.IsBuiltin(consumer)
	}
	// Any other contribution is a formula in the incoming gradient, and in the consumer or its arguments.
	formula := formulaOf(term, incoming)
	mentions := func(arg *graph.Node) bool { return formula[arg] }
	if !unexported.Is[unexported.Binary](consumer) && !unexported.Is[unexported.Product](consumer) {
		return formula[incoming]
	}
	others := slices.DeleteFunc(slices.Clone(unexported.Children(consumer)), func(arg *graph.Node) bool { return arg == n })
	return formula[incoming] && (len(others) == 0 && formula[n] || slices.ContainsFunc(others, mentions) || formula[consumer])
}

func isNegation(a, b *graph.Node) bool {
	return unexported.Function(a) == "neg" && unexported.Children(a)[0] == b
}

// formulaOf marks the steps that make a term, and their operands. It does not look inside forward nodes or other gradients.
func formulaOf(term, incoming *graph.Node) map[*graph.Node]bool {
	marked := map[*graph.Node]bool{term: true}
	var visit func(step *graph.Node)
	visit = func(step *graph.Node) {
		for _, operand := range unexported.Children(step) {
			isStep := !marked[operand] && operand.Deriv() == nil && len(operand.DerivOf()) == 0 && operand.ID() > incoming.ID()
			marked[operand] = true
			if isStep {
				visit(operand)
			}
		}
	}
	visit(term)
	return marked
}
