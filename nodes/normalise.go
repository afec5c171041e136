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
	return build1(x, func(x *expr) *expr {
		// The result is the same at any scale, so x is first brought to one at which no square overflows or vanishes.
		leastNormal := 0x1p-126
		if x.Type.DType == ir.Float64 {
			leastNormal = 0x1p-1022
		}
		least := x.Scalar(max(math.Sqrt(epsilon), leastNormal))
		scale := x.Map(ir.Abs).Apply(op.Reduce{Fold: ir.Max, Axes: []int{axis}}).Zip(ir.Max, least).Apply(op.StopGradient{})
		scaled, floor := x.Div(scale), x.Scalar(math.Sqrt(epsilon)).Div(scale)
		return scaled.Div(scaled.Mul(scaled).Sum(axis).Add(floor.Mul(floor)).Map(ir.Sqrt))
	})
}

// NormOptions is what batch, layer and group normalisation share.
type NormOptions struct {
	Weight, Bias *Node   // scale and shift the result; either may be nil
	Epsilon      float64 // is added to the variance; the default is 1e-5
}

func (o NormOptions) epsilon() float64 { return cmp.Or(o.Epsilon, 1e-5) }

// affine is the weight and the bias of a norm that is being built. Either may be nil.
type affine struct {
	name         string
	weight, bias *expr
}

// spread checks that both have the stored shape, and returns them in one that broadcasts to the norm's input.
func (a affine) spread(stored, spread ir.Shape) (weight, bias *expr) {
	reshape := func(e *expr) *expr {
		switch {
		case e == nil:
			return nil
		case !slices.Equal(e.Type.Shape, stored):
			return graph.Failed("%s: the weight and the bias must have shape %v, not %v", a.name, stored, e.Type.Shape)
		}
		return e.Reshape(spread...)
	}
	return reshape(a.weight), reshape(a.bias)
}

// perChannel gives the shapes of a vector along axis 1.
func perChannel(x ir.Shape) (stored, spread ir.Shape) {
	return x[1:2], slices.Repeat(ir.Shape{1}, len(x)).With(1, x[1])
}

// build adds a norm's formula of some nodes, and of the weight and the bias.
func (o NormOptions) build(name string, formula func(in []*expr, a affine) *expr, args ...*Node) (*Node, error) {
	if err := inRange(name+": Epsilon", o.Epsilon, 0, math.MaxFloat32); err != nil {
		return nil, err
	}
	own := len(args)
	return graph.Build(func(in []*expr) *expr {
		a := affine{name: name}
		if o.Weight != nil {
			a.weight = in[own]
		}
		if o.Bias != nil {
			a.bias = in[own+1]
		}
		return formula(in[:own], a)
	}, append(args, cmp.Or(o.Weight, args[0]), cmp.Or(o.Bias, args[0]))...)
}

// LayerNorm gives x mean 0 and variance 1 over its last few axes, whose shape the weight and the bias have.
func LayerNorm(x *Node, axes int, o NormOptions) (*Node, error) {
	return o.build("layer_norm", func(in []*expr, a affine) *expr {
		x, shape := in[0], in[0].Type.Shape
		if axes < 1 || axes > len(shape) {
			return graph.Failed("layer_norm: shape %v has no last %d axes", shape, axes)
		}
		first := len(shape) - axes
		weight, bias := a.spread(shape[first:], shape[first:])
		return x.Normalised(op.Norm{Label: a.name, Norm: ir.Norm{Axes: x.Axes()[first:], Epsilon: o.epsilon()}}, weight, bias)
	}, x)
}

// GroupNorm gives each sample's groups of channels, on axis 1, mean 0 and variance 1.
func GroupNorm(x *Node, groups int, o NormOptions) (*Node, error) {
	return o.build("group_norm", func(in []*expr, a affine) *expr {
		x, shape := in[0], in[0].Type.Shape
		if len(shape) < 2 || groups < 1 || shape[1]%groups != 0 {
			return graph.Failed("group_norm: %d groups do not divide the channels of %v", groups, shape)
		}
		weight, bias := a.spread(perChannel(x.Type.Shape))
		return x.Normalised(op.Norm{Label: a.name, Norm: ir.Norm{Axes: x.Axes()[2:], Groups: groups, Epsilon: o.epsilon()}}, weight, bias)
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
	return o.build("batch_norm", func(in []*expr, a affine) *expr {
		x, running := in[0], graph.RunningStatistics{Mean: in[1], Variance: in[2], Momentum: cmp.Or(o.Momentum, 0.1), Training: in[3]}
		if shape := x.Type.Shape; len(shape) < 2 || !slices.Equal(in[1].Type.Shape, shape[1:2]) || !in[1].Type.Equal(in[2].Type) {
			return graph.Failed("batch_norm: statistics of %v and %v do not fit the channels of %v", in[1].Type, in[2].Type, x.Type)
		}
		weight, bias := a.spread(perChannel(x.Type.Shape))
		return x.BatchNormalised(weight, bias, o.epsilon(), running)
	}, x, runningMean, runningVariance, g.Training())
}
