package nodes

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/op"
)

// WarpOptions says what lies outside the image.
type WarpOptions struct {
	Border bool // the nearest edge pixel, not zero
}

// Warp samples NCHW images bilinearly at (column + flow[:, 0], row + flow[:, 1]), in pixels.
func Warp(x, flow *Node, o WarpOptions) (*Node, error) {
	return graph.Apply(op.Warp{Border: o.Border}, x, flow)
}

func init() {
	graph.Register(func(w op.Warp, b backward, arg int) *expr {
		if arg == 0 {
			return b.Adjoint(w, 0)
		}
		return b.In[0].Apply(op.WarpFlowGrad(w), b.In[1], b.Grad)
	})
	// Each component of the flow's gradient is g times a warp that is differentiated once more, summed over channels.
	graph.Register(func(w op.WarpFlowGrad, b backward, arg int) *expr {
		var terms [2]*expr
		for component := range terms {
			slope := op.Warp(w)
			slope.Order[component]++
			weight := b.Grad.Apply(op.Slice{Axis: 1, Start: component, End: component + 1, Step: 1})
			if arg == 2 {
				terms[component] = graph.NewExpr(slope, b.In[:2]...).Mul(weight)
			} else {
				terms[component] = backward{In: b.In[:2], Grad: b.In[2].Mul(weight)}.Gradient(slope, arg)
			}
		}
		return terms[0].Add(terms[1])
	})
}
