package nodes

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// FrozenBatchNorm normalises each channel, on axis 1, by a given mean and variance. It is [BatchNorm] in evaluation mode, whatever the graph's mode.
func FrozenBatchNorm(x, mean, variance *Node, o NormOptions) (*Node, error) {
	return o.build("batch_norm", func(in []*expr, a affine) *expr {
		x, mean, variance := in[0], in[1], in[2]
		if shape := x.Type.Shape; len(shape) < 2 || !slices.Equal(mean.Type.Shape, shape[1:2]) || !mean.Type.Equal(variance.Type) {
			return graph.Failed("batch_norm: statistics of %v and %v do not fit the channels of %v", mean.Type, variance.Type, x.Type)
		}
		stored, spread := perChannel(x.Type.Shape)
		weight, bias := a.spread(stored, spread)
		if weight == nil {
			weight = x.Scalar(1)
		}
		if bias == nil {
			bias = x.Scalar(0)
		}
		norm := op.Norm{Label: a.name, Norm: ir.Norm{Axes: slices.Delete(x.Axes(), 1, 2), Epsilon: o.epsilon(), Given: true}}
		return x.Apply(norm.Formula(ir.NormOutput), weight, bias, mean.Reshape(spread...), variance.Reshape(spread...))
	}, x, mean, variance)
}
