package nodes

import (
	"cmp"
	"math"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Normalise divides x by its Euclidean length along an axis, to whose square epsilon is added.
func Normalise(x *Node, axis int, epsilon float64) (*Node, error) {
	if err := inRange("normalise: epsilon", epsilon, 0, math.MaxFloat32); err != nil {
		return nil, err
	}
	return build1(x, func(x *expr) *expr { return x.Div(x.Mul(x).Sum(axis).Shift(epsilon).Map(ir.Sqrt)) })
}

// NormOptions is what batch, layer and group normalisation share.
type NormOptions struct {
	Weight, Bias *Node   // scale and shift the result; either may be nil
	Epsilon      float64 // is added to the variance; the default is 1e-5
}

// normalised builds a normalisation of args[0]. Its formula may leave a small factor for the weight to absorb.
// The weight and the bias have the stored shape, and are applied in the spread one.
func (o NormOptions) normalised(name string, shape func(x ir.Shape) (stored, spread ir.Shape), formula func(in []*expr) (y, factor *expr), args ...*Node) (*Node, error) {
	if err := inRange(name+": Epsilon", o.Epsilon, 0, math.MaxFloat32); err != nil {
		return nil, err
	}
	own := len(args)
	return graph.Build(func(in []*expr) *expr {
		y, factor := formula(in[:own])
		if y.Err != nil {
			return y
		}
		stored, spread := shape(y.Type.Shape)
		given := func(e *expr) *expr {
			if !slices.Equal(e.Type.Shape, stored) {
				return graph.Failed("%s: the weight and the bias must have shape %v, not %v", name, stored, e.Type.Shape)
			}
			return e.Reshape(spread...)
		}
		switch {
		case o.Weight != nil && factor != nil: // one pass over y, and one sum in the gradient
			y = y.Mul(factor.Mul(given(in[own])))
		case o.Weight != nil:
			y = y.Mul(given(in[own]))
		case factor != nil:
			y = y.Mul(factor)
		}
		if o.Bias != nil {
			y = y.Add(given(in[own+1]))
		}
		return y
	}, append(args, cmp.Or(o.Weight, args[0]), cmp.Or(o.Bias, args[0]))...)
}

// inverseDeviation is the factor that takes a variance to 1.
func (o NormOptions) inverseDeviation(variance *expr) *expr {
	return variance.Scalar(1).Div(variance.Shift(cmp.Or(o.Epsilon, 1e-5)).Map(ir.Sqrt))
}

func (o NormOptions) standardise(x *expr, axes ...int) *expr {
	centred := x.Sub(x.Mean(axes...))
	return centred.Mul(o.inverseDeviation(centred.Mul(centred).Mean(axes...)))
}

// perChannel gives the shapes of a vector along axis 1.
func perChannel(x ir.Shape) (stored, spread ir.Shape) {
	return x[1:2], slices.Repeat(ir.Shape{1}, len(x)).With(1, x[1])
}

// LayerNorm gives x mean 0 and variance 1 over its last few axes, whose shape the weight and the bias have.
func LayerNorm(x *Node, axes int, o NormOptions) (*Node, error) {
	last := func(x ir.Shape) (stored, spread ir.Shape) { return x[len(x)-axes:], x[len(x)-axes:] }
	return o.normalised("layer_norm", last, func(in []*expr) (y, factor *expr) {
		all := in[0].Axes()
		if axes < 1 || axes > len(all) {
			return graph.Failed("layer_norm: shape %v has no last %d axes", in[0].Type.Shape, axes), nil
		}
		return o.standardise(in[0], all[len(all)-axes:]...), nil
	}, x)
}

// GroupNorm gives each sample's groups of channels, on axis 1, mean 0 and variance 1.
func GroupNorm(x *Node, groups int, o NormOptions) (*Node, error) {
	return o.normalised("group_norm", perChannel, func(in []*expr) (y, factor *expr) {
		x := in[0]
		if shape := x.Type.Shape; len(shape) < 2 || groups < 1 || shape[1]%groups != 0 {
			return graph.Failed("group_norm: %d groups do not divide the channels of %v", groups, shape), nil
		}
		return o.standardise(reshapeSamples(x, float64(groups), -1), 2).Apply(op.Reshape{}, x.Shape()), nil
	}, x)
}

// BatchNormOptions adds the running statistics' rate to [NormOptions].
type BatchNormOptions struct {
	NormOptions
	Momentum float64 // the share of each batch in the running statistics; the default is 0.1
}

// BatchNorm normalises each channel, on axis 1. In training mode it uses the
// batch's statistics, and each run moves the running mean and variance, two
// vectors of state, towards them. In evaluation mode it uses the running ones.
// Statistics that are frozen stay as they are.
func BatchNorm(x, runningMean, runningVariance *Node, o BatchNormOptions) (*Node, error) {
	g, err := graph.Of(x, runningMean, runningVariance)
	if err := cmp.Or(err, inRange("batch_norm: Momentum", o.Momentum, 0, 1)); err != nil {
		return nil, err
	}
	return o.normalised("batch_norm", perChannel, func(in []*expr) (y, factor *expr) {
		x, training := in[0], in[3]
		if shape := x.Type.Shape; len(shape) < 2 || !slices.Equal(in[1].Type.Shape, shape[1:2]) || !in[1].Type.Equal(in[2].Type) {
			return graph.Failed("batch_norm: statistics of %v and %v do not fit the channels of %v", in[1].Type, in[2].Type, x.Type), nil
		}
		_, spread := perChannel(x.Type.Shape)
		axes := slices.Delete(x.Axes(), 1, 2)
		statistic := func(batch, unbiased, running *expr) *expr {
			batch = withRunningAverage(batch, running, unbiased, cmp.Or(o.Momentum, 0.1), training)
			return batch.Apply(op.If{}, running.Reshape(spread...), training)
		}
		batchMean, count := x.Mean(axes...), x.Count(axes...)
		centred := x.Sub(statistic(batchMean, batchMean, in[1]))
		squares := centred.Mul(centred).Sum(axes...)
		return centred, o.inverseDeviation(statistic(squares.Div(count), squares.Div(count.Shift(-1).Zip(ir.Max, count.Scalar(1))), in[2]))
	}, x, runningMean, runningVariance, g.Training())
}
