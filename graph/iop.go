package graph

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/internal/unexported"
)

// A Gorgonia op has one result. By convention, an op that has a second one takes a node of
// gorgonia.Iop, the identity, as an extra argument, and writes that result into it.

func isIop(n *Node) bool {
	_, is := n.Op().(gorgonia.Iop)
	return is
}

// isUsersOp reports whether a node's op is neither Gorgonia's nor eddy's, and so may write into an Iop.
func isUsersOp(n *Node) bool {
	_, isEddys := n.Op().(*adapter)
	return !isEddys && !unexported.IsBuiltin(n)
}

// iopValue is what an Iop node holds before one of its consumers runs, or with nil after all of them have.
// It starts as the node's argument, and then each user's op that takes it may write into it.
func (g *Graph) iopValue(iop, before *Node) *Expr {
	for _, consumer := range slices.Backward(unexported.Consumers(iop)) {
		if isUsersOp(consumer) && (before == nil || consumer.ID() < before.ID()) && !readsThroughAnother(consumer, iop) {
			return newOpaque(consumer, g.argumentsOf(consumer), iop)
		}
	}
	return g.exprOf(unexported.Children(iop)[0])
}

// readsThroughAnother reports whether one of a consumer's other arguments is computed
// from the Iop. Such a consumer needs the Iop's final value, so it cannot be a writer.
func readsThroughAnother(consumer, iop *Node) bool {
	seen := map[*Node]bool{}
	var dependsOnIop func(n *Node) bool
	dependsOnIop = func(n *Node) bool {
		if n.ID() <= iop.ID() || seen[n] {
			return n == iop
		}
		seen[n] = true
		return slices.ContainsFunc(unexported.Children(n), dependsOnIop)
	}
	return slices.ContainsFunc(unexported.Children(consumer), func(arg *Node) bool { return arg != iop && dependsOnIop(arg) })
}
