package unexported

import (
	"slices"

	"gorgonia.org/gorgonia"
)

var (
	nodeChildren   = findField[gorgonia.Node, gorgonia.Nodes]("children")
	nodeName       = findField[gorgonia.Node, string]("name")
	nodeGroup      = findField[gorgonia.Node, string]("group")
	nodeValue      = findField[gorgonia.Node, gorgonia.Value]("boundTo")
	graphCounter   = findField[gorgonia.ExprGraph, uint]("counter")
	graphPlaces    = findField[gorgonia.ExprGraph, map[int64]int]("byID")
	graphLeaves    = findField[gorgonia.ExprGraph, gorgonia.Nodes]("leaves")
	graphConsumers = findField[gorgonia.ExprGraph, map[*gorgonia.Node]gorgonia.Nodes]("to")
)

// Children lists a node's arguments, in a slice that the caller must not change.
// Gorgonia's own look-up goes by id, and finds the wrong nodes once one has been removed.
func Children(n *gorgonia.Node) []*gorgonia.Node { return *nodeChildren.of(n) }

// Consumers lists the nodes that have n as an argument, oldest first. A node may appear more than once.
func Consumers(n *gorgonia.Node) []*gorgonia.Node { return (*graphConsumers.of(n.Graph()))[n] }

// IsNamed reports whether a node was given a name. Its Name method makes one up otherwise.
func IsNamed(n *gorgonia.Node) bool { return *nodeName.of(n) != "" }

// WasMadeTwice reports whether more than one call of a constructor has returned the same input.
// Gorgonia gives back the existing input if one has the same name, type and shape.
func WasMadeTwice(input *gorgonia.Node) bool {
	leaves := *graphLeaves.of(input.Graph())
	first := slices.Index(leaves, input)
	return first >= 0 && slices.Contains(leaves[first+1:], input)
}

// IsStepOf reports whether Gorgonia has marked a node as a step of a function: "Convolution" or "Rectify".
func IsStepOf(n *gorgonia.Node, function string) bool {
	for _, group := range n.Groups() {
		if group.Name == function {
			return true
		}
	}
	return false
}

// IsFromSymDiff reports whether gorgonia.Grad has marked a node as the gradient of some op's argument.
// It builds such a node for every argument, also for those whose gradient nobody asked for.
func IsFromSymDiff(n *gorgonia.Node) bool {
	group := *nodeGroup.of(n)
	return group == "gradients" || group == "undifferentiated nodes"
}

// dualValue is Gorgonia's pair of a value and its gradient.
type dualValue interface {
	SetValue(gorgonia.Value) error
	SetDeriv(gorgonia.Value) error
}

// Bind gives a node a value as the tape machine does: it checks nothing, and keeps any gradient that the node holds.
func Bind(n *gorgonia.Node, v gorgonia.Value) {
	bound := nodeValue.of(n)
	if dual, ok := (*bound).(dualValue); ok {
		_ = dual.SetValue(v) // It never fails.
		return
	}
	*bound = v
}

// HeldGradient returns the gradient that a node holds beside its value, or nil if it holds none.
func HeldGradient(n *gorgonia.Node) gorgonia.Value {
	if _, ok := (*nodeValue.of(n)).(dualValue); !ok {
		return nil
	}
	gradient, _ := n.Grad() // It fails only for a node without a dual value.
	return gradient
}

// NextID counts the nodes that were ever added to a graph.
func NextID(g *gorgonia.ExprGraph) int { return int(*graphCounter.of(g)) }

// AnnounceNode tells a graph's cache of ids where the next node will be. Gorgonia
// would find that place by scanning all the nodes, which makes building quadratic.
func AnnounceNode(g *gorgonia.ExprGraph) {
	(*graphPlaces.of(g))[int64(NextID(g))] = len(g.AllNodes())
}

// OmitFromRoots keeps an input that no node uses from counting as a root, which the lisp machine would try to differentiate.
func OmitFromRoots(n *gorgonia.Node) {
	if len(Consumers(n)) == 0 {
		delete(*graphConsumers.of(n.Graph()), n)
	}
}
