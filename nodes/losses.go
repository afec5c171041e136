package nodes

import (
	"cmp"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// meanLoss averages a function of a prediction and a target, which must have one shape:
// broadcasting them would give a wrong number silently.
func meanLoss(name string, prediction, target *Node, each func(prediction, target *expr) *expr) (*Node, error) {
	return build2(prediction, target, func(prediction, target *expr) *expr {
		return mean(each(prediction.Apply(op.Matching{Label: name}, target), target))
	})
}

func mean(x *expr) *expr { return x.Mean(x.Axes()...).Reshape() }

// MeanSquaredError is the mean of (prediction - target)².
func MeanSquaredError(prediction, target *Node) (*Node, error) {
	return meanLoss("mean_squared_error", prediction, target, func(p, t *expr) *expr {
		miss := p.Sub(t)
		return miss.Mul(miss)
	})
}

// MeanAbsoluteError is the mean of |prediction - target|.
func MeanAbsoluteError(prediction, target *Node) (*Node, error) {
	return meanLoss("mean_absolute_error", prediction, target, func(p, t *expr) *expr { return p.Sub(t).Map(ir.Abs) })
}

// BinaryCrossEntropy is the mean cross-entropy between Sigmoid(logits) and targets from 0 to 1.
func BinaryCrossEntropy(logits, target *Node) (*Node, error) {
	return meanLoss("binary_cross_entropy", logits, target, func(z, t *expr) *expr { return z.Softplus().Sub(z.Mul(t)) })
}

// CrossEntropy is the mean cross-entropy of logits with their classes on axis 1. The
// target holds integer classes, and lacks that axis; or probabilities, and has the logits' shape.
func CrossEntropy(logits, target *Node) (*Node, error) {
	return build2(logits, target, func(logits, target *expr) *expr {
		surprise, matching := logits.Apply(op.Softmax{Axis: 1, Log: true}), op.Matching{Label: "cross_entropy"}
		if target.Type.DType.IsFloat() {
			return mean(surprise.Apply(matching, target).Gate(target).Mul(target).Sum(1)).Map(ir.Neg)
		}
		classes := target.Apply(op.Unsqueeze{Axes: []int{1}})
		classes = classes.Apply(matching, logits.Apply(op.Slice{Axis: 1, End: 1, Step: 1}))
		return mean(gather(surprise, classes, 1)).Map(ir.Neg)
	})
}

// EndPointOptions says which pixels count, and how.
type EndPointOptions struct {
	Valid *Node // [N, 1, H, W]: pixels count where it is positive; elsewhere the target may be anything, even NaN
	Sum   bool  // adds the errors, where the default averages them
}

// EndPointError is the mean distance between two NCHW flows. Its gradient is 0
// where they are equal, and with no valid pixel it is 0.
func EndPointError(flow, target *Node, o EndPointOptions) (*Node, error) {
	return graph.Build(func(in []*expr) *expr {
		matching := op.Matching{Label: "end_point_error"}
		miss := in[0].Apply(matching, in[1]).Sub(in[1])
		plane := miss.Apply(op.Slice{Axis: 1, End: 1, Step: 1})
		pixels := plane.Count(plane.Axes()...)
		if o.Valid != nil {
			valid := in[2].Apply(matching, plane).Zip(ir.Greater, in[2].Scalar(0)).Cast(miss.Type.DType)
			miss, pixels = miss.Gate(valid), valid.Total()
		}
		if o.Sum {
			return norm(miss, 1).Total()
		}
		return norm(miss, 1).Total().Zip(ir.DivOrZero, pixels)
	}, flow, target, cmp.Or(o.Valid, target))
}
