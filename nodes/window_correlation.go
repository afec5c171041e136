package nodes

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/op"
)

// WindowCorrelationOptions describes the window of a [WindowCorrelation].
type WindowCorrelationOptions struct {
	Radius int     // in pixels of b, each way
	Scale  float64 // multiplies the sum over channels; the default gives their mean, and RAFT takes 1/√channels
	XMajor bool    // lists the window column by column, as RAFT does, and not row by row
}

// WindowCorrelation compares each pixel of a with a square window of b, which is sampled bilinearly and is zero outside
// its image. The result has a's size, and a channel for each of the window's (2*Radius+1)² cells. b may have any size.
// centres has shape [N, 2, H, W], and holds the x and the y of each window's centre in b's pixels, such as [PixelGrid] plus a flow.
//
// With b pooled and the centres divided to match, this is one level of RAFT's look-up. It never forms the
// volume of all pairs of pixels, so its memory is linear in their number.
func WindowCorrelation(a, b, centres *Node, o WindowCorrelationOptions) (*Node, error) {
	return graph.Apply(op.WindowCorrelation{Radius: o.Radius, Scale: o.Scale, XMajor: o.XMajor}, a, b, centres)
}

func init() {
	graph.Register(func(w op.WindowCorrelation, b backward, arg int) *expr {
		if arg < 2 {
			return b.Adjoint(w, arg)
		}
		var components [2]*expr
		for i := range components {
			slope := w
			slope.Order[i]++
			components[i] = timesOrZero(b.Grad, graph.NewExpr(slope, b.In...)).Sum(1)
		}
		return joined(1, components[:]...)
	})
}
