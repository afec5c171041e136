package nodes

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Quantize gives x the values that int8 holds over the range ±limit: whole multiples of limit/127,
// halves to even. The gradient passes straight through inside the range, and is 0 outside it.
func Quantize(x *Node, limit float64) (*Node, error) {
	return graph.Apply(op.Quantize{Range: limit}, x)
}

func init() {
	graph.Register(func(q op.Quantize, b backward, _ int) *expr {
		inRange := b.Grad.Scalar(q.Range).Zip(ir.AtLeast, b.In[0].Map(ir.Abs))
		return b.Grad.Gate(inRange)
	})
}
