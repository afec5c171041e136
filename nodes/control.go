package nodes

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// StopGradient is x, as a constant to every gradient.
func StopGradient(x *Node) (*Node, error) { return graph.Apply(op.StopGradient{}, x) }

// Assign overwrites a parameter or state with a value, in each run that fetches
// the result. All else in that run sees the old value. It is an error if the target
// is frozen, or if anything else in that run changes it, such as an optimiser's step.
func Assign(target, value *Node) (*Node, error) {
	return build2(target, value, func(target, value *expr) *expr {
		leaf := target
		for len(leaf.Args) > 0 { // The target may be a view of a leaf, such as a reshape.
			leaf = leaf.Args[0]
		}
		return target.Apply(op.Update{Update: ir.Assign{}, Target: leaf, Strict: true}, value)
	})
}

// Join is a scalar 0 that depends on the nodes: fetching it runs them all.
func Join(all ...*Node) (*Node, error) { return graph.Apply(op.Join{}, all...) }

func init() {
	graph.Register(constant[op.StopGradient])
	graph.Register(constant[op.Update])
	graph.Register(constant[op.Join])
	graph.Register(passing[op.After])
	graph.Register(passing[op.Matching])
	graph.Register(func(_ op.If, b backward, arg int) *expr {
		if arg == 2 {
			return nil
		}
		// A branch gets the gradient where it is taken, and zeros where the other one is.
		branches := [2]*expr{b.Grad.Full(0), b.Grad.Full(0)}
		branches[arg] = b.Grad
		return branches[0].Apply(op.If{}, branches[1], b.In[2])
	})
}
