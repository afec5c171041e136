package models

import (
	"math"

	"github.com/eddy/eddy/internal/flownets"
	"github.com/eddy/eddy/nn"
)

// target is true flow, which is 0 where it is unknown, and the share of each cell in which it is known.
// Pooling both alike keeps that so.
type target struct{ flow, valid nn.Value }

// mean is the flow averaged over the known part of each cell.
func (t target) mean() nn.Value { return flownets.MeanOfKnown(t.flow, t.valid) }

// coarser is the target on cells twice as wide, in units of those cells.
func (t target) coarser() target {
	return target{t.flow.AvgPool2D(halving).Mul(0.5), t.valid.AvgPool2D(halving)}
}

// robustError grows as the root of each cell's end-point error, so that hopeless cells do not drown out the rest.
func (t target) robustError(flow nn.Value) nn.Value {
	const knee = 0.25 // up to which it is nearly linear
	errors := flow.Sub(t.mean()).NormKeep(1).Add(knee).Sqrt().Sub(math.Sqrt(knee))
	return errors.Mul(t.valid).Sum().Div(t.valid.Sum().Add(1e-9))
}
