package nodes

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// InstanceNorm gives each channel of each sample mean 0 and variance 1. x has shape [N, C, ...], and the weight and the bias have [C].
func InstanceNorm(x *Node, o NormOptions) (*Node, error) {
	return o.build("instance_norm", func(in []*expr, a affine) *expr {
		x := in[0]
		if rank(x) < 3 {
			return graph.Failed("instance_norm: x must have at least 3 axes, but has shape %v", x.Type.Shape)
		}
		weight, bias := a.spread(perChannel(x.Type.Shape))
		return x.Normalised(op.Norm{Label: a.name, Norm: ir.Norm{Axes: x.Axes()[2:], Epsilon: o.epsilon()}}, weight, bias)
	}, x)
}

// RMSNorm divides x by its root mean square over its last few axes, whose shape the weight and the bias have.
func RMSNorm(x *Node, axes int, o NormOptions) (*Node, error) {
	return o.build("rms_norm", func(in []*expr, a affine) *expr {
		x, first := in[0], rank(in[0])-axes
		if axes < 1 || first < 0 {
			return graph.Failed("rms_norm: shape %v has no last %d axes", x.Type.Shape, axes)
		}
		weight, bias := a.spread(x.Type.Shape[first:], x.Type.Shape[first:])
		return x.Normalised(op.Norm{Label: a.name, Norm: ir.Norm{Axes: x.Axes()[first:], Epsilon: o.epsilon(), Uncentred: true}}, weight, bias)
	}, x)
}
