package importer

import (
	"math"
	"slices"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

type reducer func(x node, o nodes.ReduceOptions) (node, error)

// reduced gives what a reduction works on. With no axes to reduce, each element is reduced alone, along an axis that is added.
func (c *call) reduced() (x node, o nodes.ReduceOptions) {
	x, o = c.in(0), nodes.ReduceOptions{Axes: c.listed("axes", 1), Keep: c.int("keepdims", 1) != 0}
	if c.flag("noop_with_empty_axes") && len(o.Axes) == 0 || rank(x) == 0 {
		return unsqueezed(x, 0), nodes.ReduceOptions{Axes: []int{0}}
	}
	if len(o.Axes) == 0 {
		o.Axes = between(0, rank(x))
	}
	return x, o
}

func reduction(f reducer) operator {
	return one(func(c *call) node {
		x, o := c.reduced()
		if dtypeOf(x) == ir.Bool { // The largest of no bools is -∞, which must become false.
			return cast(greater(must(f(cast(x, ir.Float32), o)), scalar(cast(x, ir.Float32), 0)), ir.Bool)
		}
		if isExtreme := c.op == "ReduceMax" || c.op == "ReduceMin"; isExtreme && !dtypeOf(x).IsFloat() && isEmptyAlong(x, o) {
			c.refuse("an empty axis of integers")
		}
		return asFloats(x, func(x node) node { return must(f(x, o)) })
	})
}

func isEmptyAlong(x node, o nodes.ReduceOptions) bool {
	return slices.ContainsFunc(o.Axes, func(axis int) bool { return shapeOf(x)[axisOf(x, axis)] == 0 })
}

// orIfEmpty gives a reduction that eddy does not define for no elements the value that ONNX does.
func orIfEmpty(f reducer, ofNothing float64) reducer {
	return func(x node, o nodes.ReduceOptions) (node, error) {
		if isEmptyAlong(x, o) { // One element is added, so that the result is right at any other length too.
			for _, axis := range o.Axes {
				extra := reshaped(scalar(x, ofNothing), ints(x, slices.Repeat([]int{1}, rank(x))...))
				axis = axisOf(x, axis)
				x = concat(axis, x, full(extra, concat(0, lengthsOf(x, 0, axis), ints(x, 1), lengthsOf(x, axis+1, rank(x)))))
			}
		}
		return f(x, o)
	}
}

var (
	reduceMax = orIfEmpty(nodes.Max, math.Inf(-1))
	reduceMin = orIfEmpty(nodes.Min, math.Inf(1))
	logSumExp = orIfEmpty(nodes.LogSumExp, math.Inf(-1))
)

func sumOf(f func(node) (node, error)) reducer {
	return func(x node, o nodes.ReduceOptions) (node, error) { return nodes.Sum(must(f(x)), o) }
}

func logSum(x node, o nodes.ReduceOptions) (node, error) { return nodes.Log(must(nodes.Sum(x, o))) }

// product multiplies the halves of each axis until one element is left.
func product(c *call) node {
	x, o := c.reduced()
	for _, axis := range o.Axes {
		n := c.pinnedLength(x, axis)
		if n == 0 {
			x = fullLike(padOrCrop(x, axis, 0, 1), 1)
		}
		for ; n > 1; n -= n / 2 {
			pairs := mul(slice(x, axis, 0, n/2), slice(x, axis, n-n/2, n))
			if n%2 == 1 {
				pairs = concat(axis, pairs, slice(x, axis, n/2, n/2+1))
			}
			x = pairs
		}
	}
	if o.Keep {
		return x
	}
	return squeezed(x, o.Axes...)
}

// argExtreme finds the maximum of a function of x.
func argExtreme(f func(node) node) operator {
	return one(func(c *call) node {
		x := c.in(0)
		if !dtypeOf(x).IsFloat() {
			x = cast(x, ir.Float64)
		}
		axis, takesLast := c.axis(x, 0), c.flag("select_last_index")
		if takesLast {
			x = must(nodes.Flip(x, axis))
		}
		place := cast(must(nodes.ArgMax(f(x), axis)), ir.Int64)
		if takesLast {
			place = sub(reshaped(shifted(lengthOf(x, axis), -1)), place)
		}
		if c.int("keepdims", 1) != 0 {
			return unsqueezed(place, axis)
		}
		return place
	})
}

func topK(c *call) []node {
	c.ignore("sorted")
	values, index, err := nodes.TopK(c.in(0), c.int("axis", -1), nodes.TopKOptions{K: c.int("k", 0), KNode: c.optional(1), Smallest: c.int("largest", 1) == 0})
	check(err)
	return []node{values, index}
}

func cumulativeSum(c *call) node {
	axes := c.pinnedInts(1, "the axis")
	require(len(axes) == 1, "the axis must be one integer, but is %v", axes)
	x, axis, isReversed := c.in(0), axes[0], c.flag("reverse")
	if isReversed {
		x = must(nodes.Flip(x, axis))
	}
	if c.flag("exclusive") {
		x = padOrCrop(x, axis, 1, -1)
	}
	x = must(nodes.CumSum(x, axis))
	if isReversed {
		return must(nodes.Flip(x, axis))
	}
	return x
}
