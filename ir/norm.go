package ir

import (
	"cmp"
	"errors"
	"slices"
)

// Norm is layer, group and batch normalisation. It takes (x, weight, bias), gives x mean 0 and variance 1 over some
// axes, and then applies the weight and the bias, which broadcast to x. [NormOutput] and the rest name its results.
type Norm struct {
	Axes []int
	// Groups, if it is not 0, cuts each sample's channels into groups that share their statistics.
	// The first axis is then the batch, and the channels are the only other axis that is not in Axes.
	Groups    int
	Epsilon   float64 // is added to the variance
	Uncentred bool    // takes the mean to be 0, as root-mean-square normalisation does
	// Given says that two more operands hold the mean and the variance. The output is then the only result.
	Given bool
}

// The results of a [Norm]. The statistics have x's shape, with length 1 on the norm's axes. The mean is the
// sum of two parts, so that a mean far from 0 costs no accuracy, and a constant gives exactly 0.
const (
	NormOutput    = iota
	NormRoughMean // as one sum gives it
	NormMeanError // the mean of what that leaves
	NormVariance  // the biased one
)

func (Norm) Name() string   { return "norm" }
func (Norm) Traits() Traits { return Traits{Kind: Computed} }

// Flops counts 2 for the mean, 2 for the variance and 4 for the output.
func (Norm) Flops(operands []Type, _ Type) float64 { return 8 * perElement(operands[0]) }

func (n Norm) Expand(into *Program, v *Value) []*Value { return expandFormula(n, into, v) }

func (n Norm) channelsLast() Primitive {
	n.Axes = Permute(ToNCHW.Order, n.Axes)
	return n
}

// statistics is the type of the mean and of the variance.
func (n Norm) statistics(x Type) Type {
	shape := slices.Clone(x.Shape)
	for _, axis := range n.Axes {
		shape[axis] = 1
	}
	return x.Shaped(shape)
}

func (n Norm) Results(operands []Type) []Type {
	if n.Given {
		return operands[:1]
	}
	statistics := n.statistics(operands[0])
	return []Type{operands[0], statistics, statistics, statistics}
}

func (n Norm) Check(operands []Type, result Type) error { return checkFirstResult(n, operands, result) }

func (n Norm) CheckOperands(operands []Type) error {
	if n.Given {
		return n.checkOperands(operands, 5)
	}
	return n.checkOperands(operands, 3)
}

// checkOperands checks for x, and then for other tensors that broadcast to it.
func (n Norm) checkOperands(operands []Type, count int) error {
	if err := checkArity(operands, count); err != nil {
		return err
	}
	x := operands[0]
	for _, axis := range n.Axes {
		if err := checkAxis(axis, x.Shape); err != nil {
			return err
		}
	}
	if n.Groups < 0 || n.Groups > 0 && (len(x.Shape) < 2 || n.statistics(x).Shape[1:].Size()%n.Groups != 0) {
		return errors.New("the groups do not divide the channels")
	}
	return cmp.Or(require(x.DType.IsFloat(), "it needs float32 or float64"), checkElementwise(operands, count, x))
}

func (n Norm) Decompose(operands []Term) []Term {
	x, weight, bias := operands[0], operands[1], operands[2]
	if n.Given {
		return []Term{n.output(x.sub(operands[3]), operands[4], weight, bias)}
	}
	if n.Uncentred {
		variance := n.mean(x.mul(x).Sum(n.Axes...), x)
		zeros := x.Scalar(0).BroadcastLike(variance)
		return []Term{n.output(x, variance, weight, bias), zeros, zeros, variance}
	}
	roughMean := n.mean(x.Sum(n.Axes...), x)
	rest := x.sub(roughMean)
	meanError := n.mean(rest.Sum(n.Axes...), x)
	variance := n.mean(rest.mul(rest).Sum(n.Axes...), x).sub(meanError.mul(meanError))
	// Rounding can take a variance below 0. The bound is not 0, where it would put a kink into the derivatives of a constant.
	variance = variance.Zip(Max, x.Scalar(-n.Epsilon/2))
	return []Term{n.output(rest.sub(meanError), variance, weight, bias), roughMean, meanError, variance}
}

// mean turns sums over the norm's axes of x into the means over all that shares its statistics.
func (n Norm) mean(sums, x Term) Term {
	means := sums.div(x.Count(n.Axes...))
	if n.Groups == 0 {
		return means
	}
	groups := means.Grouped(n.Groups)
	return groups.Sum(2).div(groups.Count(2)).BroadcastLike(groups).ReshapeLike(means)
}

// inverseDeviation is the factor that takes a variance to 1.
func (n Norm) inverseDeviation(variance Term) Term {
	return variance.Scalar(1).div(variance.add(variance.Scalar(n.Epsilon)).Map(Sqrt))
}

// isUniform reports whether a weight or a bias is the same all along the norm's axes of x, as a batch norm's is.
func (n Norm) isUniform(parameter, x Term) bool {
	shape := parameter.Type().Shape.Raised(len(x.Type().Shape))
	return !slices.ContainsFunc(n.Axes, func(axis int) bool { return shape[axis] != 1 })
}

func (n Norm) output(centred, variance, weight, bias Term) Term {
	factor := n.inverseDeviation(variance)
	if n.isUniform(weight, centred) {
		return centred.mul(factor.mul(weight)).add(bias)
	}
	return centred.mul(factor).mul(weight).add(bias)
}
