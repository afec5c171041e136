package graph

import (
	"slices"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Normalised applies a norm to e. The weight and the bias broadcast to e, and either may be nil.
func (e *Expr) Normalised(n op.Norm, weight, bias *Expr) *Expr {
	return NewExpr(n, e.normArgs(weight, bias)...)
}

func (e *Expr) normArgs(weight, bias *Expr) []*Expr {
	if weight == nil {
		weight = e.Scalar(1)
	}
	if bias == nil {
		bias = e.Scalar(0)
	}
	return []*Expr{e, weight, bias}
}

// RunningStatistics is the state of a batch norm.
type RunningStatistics struct {
	Mean, Variance *Expr // two leaves, with one value a channel
	Momentum       float64
	Training       *Expr // one element, which is 0 in evaluation mode
}

// BatchNormalised normalises each of e's channels, on axis 1. In training mode it uses the batch's statistics, and each run
// that computes it moves the running ones towards those, unless they are frozen. In evaluation mode it uses the running ones.
// The weight and the bias broadcast to e, and either may be nil.
func (e *Expr) BatchNormalised(weight, bias *Expr, epsilon float64, running RunningStatistics) *Expr {
	axes, args := slices.Delete(e.Axes(), 1, 2), e.normArgs(weight, bias)
	own := op.Norm{Label: "batch_norm", Norm: ir.Norm{Axes: axes, Epsilon: epsilon}}
	given := own
	given.Given = true
	perChannel := slices.Repeat(ir.Shape{1}, len(e.Type.Shape)).With(1, e.Type.Shape[1])
	y := NewExpr(op.Switch{Yes: own, No: given.Formula(ir.NormOutput), YesArgs: len(args)},
		append(args, running.Mean.Reshape(perChannel...), running.Variance.Reshape(perChannel...), running.Training)...)

	statistic := func(result int) *Expr {
		return NewExpr(own.Formula(result), args...).Apply(op.StopGradient{}).Reshape(e.Type.Shape[1])
	}
	count := e.Count(axes...)
	moveTowards := func(leaf, batch *Expr) *Expr {
		// The statistics of an empty batch are 0, and must not draw the running ones to that.
		batch = batch.Add(leaf.Gate(count.Scalar(1).Sub(count)))
		return leaf.moveTowards(batch, running.Momentum, running.Training)
	}
	besselsCorrection := count.Div(count.Shift(-1).Zip(ir.Max, count.Scalar(1)))
	return y.Apply(op.After{},
		moveTowards(running.Mean, statistic(ir.NormRoughMean).Add(statistic(ir.NormMeanError))),
		moveTowards(running.Variance, statistic(ir.NormVariance).Mul(besselsCorrection)))
}

func stopGradients(exprs []*Expr) []*Expr {
	stopped := make([]*Expr, len(exprs))
	for i, e := range exprs {
		stopped[i] = e.Apply(op.StopGradient{})
	}
	return stopped
}

func init() {
	Register(func(n op.Norm, b Backward, arg int) *Expr {
		if n.Given {
			return b.gradientOfDecomposition(n, arg)
		}
		// The mean's error is 0 but for rounding, whatever x is, so no derivative of any order passes through it.
		args := append(slices.Clone(b.In), b.Grad,
			NewExpr(n.Formula(ir.NormRoughMean), b.In...),
			NewExpr(n.Formula(ir.NormMeanError), stopGradients(b.In)...),
			NewExpr(n.Formula(ir.NormVariance), b.In...))
		return NewExpr(op.Formula{Label: n.Label + "_grad", Of: ir.NormGradient{Of: n.Norm}, Result: arg}, args...)
	})
}
