package nodes

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/op"
)

// MatMul multiplies the matrices on the last two axes, and broadcasts the axes before those.
func MatMul(a, b *Node) (*Node, error) { return graph.Apply(op.MatMul{}, a, b) }

// Linear is x times the transpose of a weight of shape [outputs, inputs], plus the bias, which may be nil.
func Linear(x, weight, bias *Node) (*Node, error) {
	y, err := graph.Apply(op.MatMul{Transpose: [2]bool{false, true}}, x, weight)
	if err != nil || bias == nil {
		return y, err
	}
	return Add(y, bias)
}

func init() {
	graph.Register(func(m op.MatMul, b backward, arg int) *expr {
		// The gradient takes this argument's place, and the other is transposed once more.
		factors, flip := [2]*expr(b.In), m.Transpose
		factors[arg], flip[arg], flip[1-arg] = b.Grad, false, !flip[1-arg]
		if m.Transpose[arg] {
			factors, flip = [2]*expr{factors[1], factors[0]}, [2]bool{!flip[1], !flip[0]}
		}
		return graph.NewExpr(op.MatMul{Transpose: flip}, factors[:]...).SumTo(b.In[arg])
	})
}
