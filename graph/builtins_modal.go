package graph

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/internal/unexported"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// This file translates the built-ins that have a training mode and an evaluation mode.

// isTraining is not 0 while both the graph and the built-in itself are in training mode.
func (b builtin) isTraining[Attributes any](ownMode func(now Attributes) bool) *Expr {
	graphMode := b.trainingLeaf()
	own := b.follow(func(now Attributes) op.Op { return modeFlag(ownMode(now)) })
	return graphMode.Apply(op.If{}, graphMode.Scalar(0), graphMode.Apply(own))
}

// modeFlag is the int32 scalar 1 or 0. It ignores its argument, but Gorgonia needs one to know the graph of a node.
type modeFlag bool

func (modeFlag) Name() string { return "mode" }

func (m modeFlag) Lower([]op.Arg) (op.Call, error) {
	value := 0.0
	if m {
		value = 1
	}
	return op.Constant{Value: ir.TensorOf(ir.Type{DType: ir.Int32}, value)}.Lower(nil)
}

func (b builtin) dropout(o unexported.Dropout) *Expr {
	x := b.args[0]
	noise := x.Shape().Apply(freshSeed{}).Apply(op.Random{}, x.Shape()).Cast(x.Type.DType)
	kept := noise.Zip(ir.AtLeast, x.Scalar(o.Probability))
	dropped := x.Gate(kept).Zip(ir.DivOrZero, x.Scalar(1-o.Probability))
	return dropped.Apply(op.If{}, x, b.isTraining(func(now unexported.Dropout) bool { return now.IsTraining }))
}

// freshSeed is a new random number in each run. The graph's seed does not affect it, since Gorgonia's dropout has no seed.
type freshSeed struct{}

func (freshSeed) Name() string { return "dropout_seed" }

func (f freshSeed) Lower([]op.Arg) (op.Call, error) {
	draw := func(out ir.Tensor, _ []ir.Tensor) error {
		ir.Reinterpret[uint64](out.Data)[0] = rand.Uint64()
		return nil
	}
	return op.Call{Primitive: ir.Host{Label: f.Name(), Stateful: true, Run: draw}, Type: ir.Type{DType: ir.Int64}}, nil
}

func (b builtin) batchNorm(o unexported.BatchNorm) *Expr {
	mean, variance := b.runningStatistics(b.node.Op().(*gorgonia.BatchNormOp))
	training := b.isTraining(func(now unexported.BatchNorm) bool { return now.Training })
	return b.args[0].BatchNormalised(nil, nil, o.Epsilon, RunningStatistics{mean, variance, o.Momentum, training})
}

// runningStatistics adds two leaves of state to the graph that share the memory of a BatchNorm's statistics.
// Checkpoints then hold them, and the op's Stats and SetStats go on working. They are numbered in the order of building.
func (b builtin) runningStatistics(theirs *gorgonia.BatchNormOp) (mean, variance *Expr) {
	prefix := fmt.Sprintf("gorgonia/batch_norm/%d/", b.batchNorms)
	b.batchNorms++
	addLeaf := func(name string, value tensor.Tensor) *Expr {
		n := b.addInput(prefix+name, value.Dtype(), value.Shape(), value)
		unexported.Bind(n, value) // In a clone of a graph the node exists already, with a copy of the value.
		unexported.OmitFromRoots(n)
		return b.leafOf(n, State, b.want.Shaped(ir.Shape{value.Size()}))
	}
	means, variances := theirs.Stats()
	mean = addLeaf("running_mean", means)
	variance = addLeaf("running_variance", variances)
	if isZero(mean) && isZero(variance) {
		// Gorgonia leaves it to the tape machine to start the variance at 1. Reset fails only for types that BatchNorm cannot run in.
		_ = theirs.Reset()
	}
	return mean, variance
}

func isZero(leaf *Expr) bool {
	value, _, err := leaf.Value()
	return err == nil && !slices.ContainsFunc(value.Values(), func(v float64) bool { return v != 0 })
}
