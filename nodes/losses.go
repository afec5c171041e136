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
		difference := p.Sub(t)
		return difference.Mul(difference)
	})
}

// MeanAbsoluteError is the mean of |prediction - target|.
func MeanAbsoluteError(prediction, target *Node) (*Node, error) {
	return meanLoss("mean_absolute_error", prediction, target, func(p, t *expr) *expr { return p.Sub(t).Map(ir.Abs) })
}

// BinaryCrossEntropy is the mean cross-entropy between Sigmoid(logits) and targets from 0 to 1.
func BinaryCrossEntropy(logits, target *Node) (*Node, error) {
	return meanLoss("binary_cross_entropy", logits, target, func(z, t *expr) *expr {
		// This is Softplus(z) - z*t, with the two large terms joined so that they do not cancel.
		slope := z.Zip(ir.Greater, z.Scalar(0)).Sub(t)
		return timesOrZero(z, slope).Add(z.SoftplusExcess())
	})
}

// SmoothL1Options says where the error bends, and which elements count.
type SmoothL1Options struct {
	Beta  float64 // the default is 1
	Valid *Node   // of the target's shape: elements count where it is positive; elsewhere the target may be anything, even NaN
}

// SmoothL1Error is the mean of d²/(2 Beta) where d = |prediction - target| is below Beta, and of d - Beta/2 elsewhere.
// With no valid element it is 0.
func SmoothL1Error(prediction, target *Node, o SmoothL1Options) (*Node, error) {
	beta := cmp.Or(o.Beta, 1)
	if err := inRange("smooth_l1_error: Beta", beta, 1e-30, 1e30); err != nil {
		return nil, err
	}
	return graph.Build(func(in []*expr) *expr {
		matching := op.Matching{Label: "smooth_l1_error"}
		difference := in[0].Apply(matching, in[1]).Sub(in[1])
		difference, count := masked(difference, difference, matching, in[2:])
		distance := difference.Map(ir.Abs)
		quadratic, linear := difference.Mul(difference.Scale(0.5/beta)), distance.Shift(-beta/2)
		isNear := difference.Scalar(beta).Zip(ir.Greater, distance)
		return choose(isNear, quadratic, linear).Total().Zip(ir.DivOrZero, count)
	}, withOptional(prediction, target, o.Valid)...)
}

// masked sets x to 0 where the mask, which must have like's shape, is not positive, and counts the other places.
// The mask is a list of one expression, or of none if every place counts.
func masked(x, like *expr, matching op.Matching, mask []*expr) (kept, count *expr) {
	if len(mask) == 0 {
		return x, like.Count(like.Axes()...)
	}
	valid := mask[0].Apply(matching, like).Zip(ir.Greater, mask[0].Scalar(0)).Cast(x.Type.DType)
	return x.Gate(valid), valid.Total()
}

// withOptional lists a loss's arguments, of which the last may be nil.
func withOptional(prediction, target, optional *Node) []*Node {
	if optional == nil {
		return []*Node{prediction, target}
	}
	return []*Node{prediction, target, optional}
}

// firstChannel has the shape of x with one channel.
func firstChannel(x *expr) *expr { return x.Apply(op.Slice{Axis: 1, End: 1, Step: 1}) }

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
		difference := in[0].Apply(matching, in[1]).Sub(in[1])
		difference, pixels := masked(difference, firstChannel(difference), matching, in[2:])
		if o.Sum {
			return norm(difference, 1).Total()
		}
		return norm(difference, 1).Total().Zip(ir.DivOrZero, pixels)
	}, withOptional(flow, target, o.Valid)...)
}
