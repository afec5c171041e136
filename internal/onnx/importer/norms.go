package importer

import (
	"math"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/op"
)

// nonZero replaces a 0, which options take as their default, by a number that is too small to matter.
func nonZero(x float64) float64 {
	if x == 0 {
		return math.SmallestNonzeroFloat64
	}
	return x
}

func (c *call) epsilon() float64 { return nonZero(c.float("epsilon", 1e-5)) }

// statistic is an input that holds running statistics. If it is an initialiser, it becomes state.
func (c *call) statistic(input int) (_ node, isState bool) {
	v := c.required(input)
	if v.node == nil && v.role == graph.Parameter {
		v.role = graph.State
	}
	return c.in(input), v.role == graph.State
}

// batchNorm follows the graph's mode if the model was exported for training, and else always uses the running statistics.
func batchNorm(c *call) []node {
	if c.int("spatial", 1) == 0 {
		c.refuse("spatial 0")
	}
	x, o := c.in(0), nodes.NormOptions{Weight: c.in(1), Bias: c.in(2), Epsilon: c.epsilon()}
	mean, isMeanState := c.statistic(3)
	variance, isVarianceState := c.statistic(4)
	share, isTest := 1-c.float("momentum", 0.9), c.flag("is_test")
	if !c.flag("training_mode") && (c.opset >= 14 || isTest || len(c.outputs) == 1) {
		return []node{must(nodes.FrozenBatchNorm(x, mean, variance, o))}
	}
	requireRank(x, 2, ir.MaxRank)
	others := slices.Delete(between(0, rank(x)), 1, 2)
	batchMean := must(nodes.Mean(x, nodes.ReduceOptions{Axes: others}))
	batchVariance := must(nodes.Variance(x, nodes.VarianceOptions{Axes: others, Biased: true}))
	moved := func(running, batch node) node { return add(running, scaled(sub(batch, running), share)) }
	var y node
	if isMeanState && isVarianceState {
		y = must(nodes.BatchNorm(x, mean, variance, nodes.BatchNormOptions{NormOptions: o, Momentum: nonZero(share)}))
	} else {
		y = must(nodes.FrozenBatchNorm(x, batchMean, batchVariance, o))
	}
	return []node{y, moved(mean, batchMean), moved(variance, batchVariance)}
}

type lastAxesNorm func(x node, axes int, o nodes.NormOptions) (node, error)

// normalised applies a norm over x's last axes. A weight or a bias that only broadcasts to those is applied apart.
func normalised(norm lastAxesNorm, x node, axes int, o nodes.NormOptions) node {
	fits := func(n node) bool { return n == nil || slices.Equal(shapeOf(n), shapeOf(x)[rank(x)-axes:]) }
	if fits(o.Weight) && fits(o.Bias) {
		return must(norm(x, axes, o))
	}
	y := must(norm(x, axes, nodes.NormOptions{Epsilon: o.Epsilon}))
	if o.Weight != nil {
		y = mul(y, o.Weight)
	}
	return plus(y, o.Bias)
}

// layerNorm also gives the mean, and the inverse of the standard deviation.
func layerNorm(c *call) []node {
	c.ignore("stash_type")
	x := c.in(0)
	axes := between(c.axis(x, -1), rank(x))
	y := normalised(nodes.LayerNorm, x, len(axes), nodes.NormOptions{Weight: c.in(1), Bias: c.optional(2), Epsilon: c.epsilon()})
	if len(c.outputs) == 1 {
		return []node{y}
	}
	variance := must(nodes.Variance(x, nodes.VarianceOptions{Axes: axes, Keep: true, Biased: true}))
	deviation := must(nodes.Sqrt(must(nodes.Shift(variance, c.epsilon()))))
	return []node{y, must(nodes.Mean(x, nodes.ReduceOptions{Axes: axes, Keep: true})), div(scalar(x, 1), deviation)}
}

func rmsNorm(c *call) node {
	c.ignore("stash_type")
	x := c.in(0)
	return normalised(nodes.RMSNorm, x, rank(x)-c.axis(x, -1), nodes.NormOptions{Weight: c.in(1), Epsilon: c.epsilon()})
}

func instanceNorm(c *call) node {
	return must(nodes.InstanceNorm(c.in(0), nodes.NormOptions{Weight: c.in(1), Bias: c.in(2), Epsilon: c.epsilon()}))
}

// groupNorm has a weight and a bias for each channel, or before opset 21 for each group.
func groupNorm(c *call) node {
	c.ignore("stash_type")
	x, groups := c.in(0), c.int("num_groups", 0)
	requireRank(x, 2, ir.MaxRank)
	perChannel := func(vector node) node {
		if groups < 1 || !slices.Equal(shapeOf(vector), ir.Shape{groups}) {
			return vector
		}
		return flattened(full(unsqueezed(vector, 1), ints(x, groups, shapeOf(x)[1]/groups)))
	}
	return must(nodes.GroupNorm(x, groups, nodes.NormOptions{Weight: perChannel(c.in(1)), Bias: perChannel(c.in(2)), Epsilon: c.epsilon()}))
}

// lpNorm leaves a vector of zeros as it is.
func lpNorm(c *call) node {
	x, order := c.in(0), c.int("p", 2)
	require(order == 1 || order == 2, "p must be 1 or 2, but is %d", order)
	length := must([]reducer{sumOf(nodes.Abs), nodes.Norm}[order-1](x, nodes.ReduceOptions{Axes: []int{c.axis(x, -1)}, Keep: true}))
	return div(x, add(length, isZero(length)))
}

// standardise converts MeanVarianceNormalization.
func standardise(c *call) node {
	x, axes := c.in(0), c.ints("axes")
	if axes == nil {
		axes = []int{0, 2, 3}
	}
	deviation := must(nodes.Std(x, nodes.VarianceOptions{Axes: axes, Keep: true, Biased: true}))
	return div(sub(x, must(nodes.Mean(x, nodes.ReduceOptions{Axes: axes, Keep: true}))), must(nodes.Shift(deviation, 1e-9)))
}

func localResponseNorm(c *call) node {
	x, size := c.in(0), c.int("size", 0)
	require(size >= 1 && size <= op.MaxSide, "size must be from 1 to %d, but is %d", op.MaxSide, size)
	channels := pool{windows: []window{{axis: 1, kernel: size, stride: 1, dilation: 1, before: (size - 1) / 2, after: size / 2}}}
	energy := scaled(channels.sums(mul(x, x)), c.float("alpha", 1e-4)/float64(size))
	return mul(x, raised(must(nodes.Shift(energy, c.float("bias", 1))), -c.float("beta", 0.75)))
}

// dropout follows the graph's mode if the model was exported for training, and else changes nothing.
func dropout(c *call) []node {
	c.ignore("seed", "is_test", "ratio", 1)
	x := c.in(0)
	if c.value(2) == nil || !slices.Contains(c.pinnedInts(2, "training_mode"), 1) {
		if !c.wants(1) {
			return []node{x}
		}
		mask := fullLike(x, 1)
		if c.opset >= 10 {
			mask = cast(mask, ir.Bool)
		}
		return []node{x, mask}
	}
	rate := []float64{0.5}
	if c.value(1) != nil {
		rate, _ = c.setting(c.value(1))
	}
	if len(rate) != 1 {
		c.refuse("a ratio that is fed")
	}
	return []node{must(nodes.Dropout(x, rate[0]))}
}
