package nodes

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

var crossEntropy = op.Matching{Label: "cross_entropy"}

// CrossEntropy is the mean cross-entropy of logits with their classes on axis 1. The
// target holds integer classes, and lacks that axis; or probabilities, and has the logits' shape.
func CrossEntropy(logits, target *Node) (*Node, error) {
	return build2(logits, target, func(logits, target *expr) *expr {
		if target.Type.DType.IsFloat() && len(target.Type.Shape) == len(logits.Type.Shape) {
			return mean(timesOrZero(logProbabilities(logits).Apply(crossEntropy, target), target).Sum(1)).Map(ir.Neg)
		}
		return mean(gather(logProbabilities(logits), classesOf(logits, target), 1)).Map(ir.Neg)
	})
}

// ClassOptions says how much each class counts.
type ClassOptions struct {
	Weights *Node // a vector, with one for each class; the default is ones
	Ignore  []int // labels that count for nothing, such as 255; they need be no class
}

// WeightedCrossEntropy is [CrossEntropy] of integer classes, as a mean weighted by class. If nothing counts, it is 0.
func WeightedCrossEntropy(logits, target *Node, o ClassOptions) (*Node, error) {
	return graph.Build(func(in []*expr) *expr {
		logits, labels := in[0], classesOf(in[0], in[1])
		counted := labels.Full(1)
		for _, label := range o.Ignore {
			counted = counted.Mul(not(labels.Zip(ir.Equal, int64Scalar(label))))
		}
		classes := labels.Mul(counted) // An ignored label reads class 0, and then has no weight.
		mask := counted.Cast(logits.Type.DType)
		weights := mask
		if o.Weights != nil && classes.Err == nil {
			stored, spread := perChannel(logits.Type.Shape)
			if !slices.Equal(in[2].Type.Shape, stored) {
				return graph.Failed("cross_entropy: Weights must have shape %v, not %v", stored, in[2].Type.Shape)
			}
			weights = gather(in[2].Reshape(spread...).Apply(op.Broadcast{}, logits.Shape()), classes, 1).Gate(mask)
		}
		if len(o.Ignore) > 0 { // The logits of an ignored label may be anything, even NaN.
			logits = logits.Gate(mask)
		}
		losses := gather(logProbabilities(logits), classes, 1).Map(ir.Neg)
		return timesOrZero(losses, weights).Total().Zip(ir.DivOrZero, weights.Total())
	}, withOptional(logits, target, o.Weights)...)
}

// int64Scalar is a constant that does not pass through float64, which would round a large one.
func int64Scalar(value int) *expr {
	return graph.Constant(ir.Tensor{Type: ir.Type{DType: ir.Int64}, Data: ir.Reinterpret[byte]([]int64{int64(value)})})
}

func logProbabilities(logits *expr) *expr { return logits.Apply(op.Softmax{Axis: 1, Log: true}) }

// classesOf checks a target of integer classes, and gives it as int64 with an axis 1 of length 1.
func classesOf(logits, target *expr) *expr {
	shape := logits.Type.Shape
	if len(shape) < 2 || target.Type.DType.IsFloat() || !slices.Equal(target.Type.Shape, slices.Concat(shape[:1], shape[2:])) {
		return graph.Failed("cross_entropy: the classes for logits %v must be integers of that shape without axis 1, not %v", shape, target.Type)
	}
	return target.Apply(op.Unsqueeze{Axes: []int{1}}).Apply(crossEntropy, firstChannel(logits)).Cast(ir.Int64)
}
