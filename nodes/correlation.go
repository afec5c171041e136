package nodes

import (
	"cmp"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/op"
)

// CorrelationOptions has Paddle's attributes. Kernel and the strides default to 1.
type CorrelationOptions struct {
	Pad             int  // zeros around both images; MaxDisplacement + Kernel/2 keeps their size
	Kernel          int  // the side of the patches that are compared, which is odd
	MaxDisplacement int  // in pixels, each way
	Stride1         int  // between outputs
	Stride2         int  // between displacements
	AbsDiff         bool // compares by |a - b|, not by the product
}

// Correlation is FlowNetC's cost volume of two NCHW batches: a channel for each displacement, row by row.
func Correlation(a, b *Node, o CorrelationOptions) (*Node, error) {
	kernel, stride := cmp.Or(o.Kernel, 1), cmp.Or(o.Stride1, 1)
	pixelwise := op.Correlation{Pad: o.Pad, Kernel: kernel, MaxDisplacement: o.MaxDisplacement, Stride2: cmp.Or(o.Stride2, 1), Signed: o.AbsDiff}
	return build2(a, b, func(a, b *expr) *expr {
		args := []*expr{a, b}
		if o.AbsDiff {
			args = append(args, a, b)
		}
		cost := graph.NewExpr(pixelwise, args...)
		switch {
		case stride < 1 || stride > op.MaxSide:
			return graph.Failed("correlation: Stride1 must be from 1 to %d, but is %d", op.MaxSide, stride)
		case kernel == 1 && stride == 1:
			return cost
		default:
			return cost.Apply(op.Pool{Kind: op.AveragePool, Kernel: [2]int{kernel, kernel}, Stride: [2]int{stride, stride}})
		}
	})
}

func init() {
	graph.Register(func(c op.Correlation, b backward, arg int) *expr {
		if arg > 1 {
			return nil
		}
		if c.Signed { // A difference is linear in one image only if the other is zero.
			b.In = slices.Clone(b.In)
			b.In[1-arg] = b.In[1-arg].Full(0)
		}
		return b.Adjoint(c, arg)
	})
}
