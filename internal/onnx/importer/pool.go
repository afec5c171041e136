package importer

import (
	"math"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

// pool is the geometry of a pool.
type pool struct {
	windows       []window
	keepsPartial  bool // a last window that reaches past the padding
	countsPadding bool // in an average
}

func (c *call) pool() pool {
	requireRank(c.in(0), 3, ir.MaxRank)
	require(c.has("kernel_shape"), "it has no kernel_shape")
	windows := c.windows(c.sizes("kernel_shape", rank(c.in(0))-2, 1))
	return pool{windows: windows, keepsPartial: c.flag("ceil_mode") && windows[0].padding == explicit}
}

// options gives the pool as eddy's own, for up to three dimensions, if those can express it.
func (p pool) options() (o nodes.Pool3DOptions, ok bool) {
	o = nodes.Pool3DOptions{CeilMode: p.keepsPartial, CountPadding: p.countsPadding}
	for i, w := range p.windows {
		if i == 3 || w.dilation > 1 || w.padding == sameLower || max(w.before, w.after) >= w.kernel {
			return o, false
		}
		if w.padding == sameUpper {
			o.PadMode = nodes.PadSame
		}
		o.Kernel[i], o.Stride[i] = w.kernel, w.stride
		o.Padding = append(o.Padding, w.before, w.after)
	}
	return o, true
}

func signalPool(o nodes.Pool3DOptions) nodes.Pool1DOptions {
	return nodes.Pool1DOptions{Kernel: o.Kernel[0], Stride: o.Stride[0], Padding: o.Padding, PadMode: o.PadMode, CeilMode: o.CeilMode, CountPadding: o.CountPadding}
}

func imagePool(o nodes.Pool3DOptions) nodes.PoolOptions {
	return nodes.PoolOptions{Kernel: [2]int(o.Kernel[:2]), Stride: [2]int(o.Stride[:2]), Padding: o.Padding, PadMode: o.PadMode, CeilMode: o.CeilMode, CountPadding: o.CountPadding}
}

// gathered replaces the window's axis by two: the kernel's elements, and the outputs. Elements outside x have the fill.
// It also returns 1 for each element that counts in an average, in a shape that broadcasts to the first result.
func (p pool) gathered(x node, w window, fill float64) (elements, counts node) {
	length, stride := lengthOf(x, w.axis), ints(x, w.stride)
	before, after := w.margins(x)
	slack := shifted(add(add(before, length), after), -w.extent())
	if p.keepsPartial { // The last window must still start before x ends.
		slack = minimum(shifted(slack, w.stride-1), shifted(add(before, length), -1))
	}
	starts := sub(mul(countTo(div(add(slack, stride), stride)), stride), before)
	places := add(unsqueezed(scaled(countTo(ints(x, w.kernel)), float64(w.dilation)), 1), starts)
	inside := clamped(places, ints(x, 0), shifted(length, -1))
	elements = must(nodes.IndexSelect(x, flattened(inside), w.axis))
	elements = reshaped(elements, lengthsOf(x, 0, w.axis), lengthsOf(places, 0, 2), lengthsOf(x, w.axis+1, rank(x)))
	aligned := func(mask node) node { return unsqueezed(cast(mask, dtypeOf(x)), between(2, rank(x)-w.axis+1)...) }
	counts = aligned(equal(places, inside))
	elements = where(counts, elements, scalar(x, fill))
	if p.countsPadding {
		counts = aligned(greater(add(length, after), places))
	}
	return elements, counts
}

func maxPool(c *call) []node {
	p, isColumnMajor := c.pool(), c.flag("storage_order")
	o, isOurs := p.options()
	if x := c.in(0); c.wants(1) && isOurs && rank(x) == 4 && dtypeOf(x).IsFloat() {
		return maxPoolWithIndex(x, imagePool(o), isColumnMajor)
	}
	return []node{asFloats(c.in(0), func(x node) node {
		switch {
		case isOurs && rank(x) == 3:
			return must(nodes.MaxPool1D(x, signalPool(o)))
		case isOurs && rank(x) == 4:
			return must(nodes.MaxPool2D(x, imagePool(o)))
		case isOurs:
			return must(nodes.MaxPool3D(x, o))
		}
		for _, w := range p.windows {
			elements, _ := p.gathered(x, w, math.Inf(-1))
			x = must(nodes.Max(elements, nodes.ReduceOptions{Axes: []int{w.axis}}))
		}
		return x
	})}
}

// maxPoolWithIndex counts each maximum's place through the whole batch, where eddy counts within a plane.
func maxPoolWithIndex(x node, o nodes.PoolOptions, isColumnMajor bool) []node {
	y, index, err := nodes.MaxPool2DWithIndex(x, o)
	check(err)
	index = cast(index, ir.Int64)
	if isColumnMajor {
		index = add(mul(must(nodes.Remainder(index, lengthOf(x, 3))), lengthOf(x, 2)), div(index, lengthOf(x, 3)))
	}
	planes := add(mul(positions(x, 0), lengthOf(x, 1)), positions(x, 1))
	return []node{y, add(index, mul(planes, sizeOf(x, 2, 4)))}
}

func averagePool(c *call) node {
	x, p := c.in(0), c.pool()
	p.countsPadding = c.flag("count_include_pad")
	switch o, isOurs := p.options(); {
	case isOurs && rank(x) == 3:
		return must(nodes.AvgPool1D(x, signalPool(o)))
	case isOurs && rank(x) == 4:
		return must(nodes.AvgPool2D(x, imagePool(o)))
	case isOurs:
		return must(nodes.AvgPool3D(x, o))
	}
	for _, w := range p.windows {
		elements, counts := p.gathered(x, w, 0)
		x = div(sumOver(elements, w.axis), sumOver(counts, 0))
	}
	return x
}

// sums adds the elements of each window.
func (p pool) sums(x node) node {
	for _, w := range p.windows {
		elements, _ := p.gathered(x, w, 0)
		x = sumOver(elements, w.axis)
	}
	return x
}

func raised(x node, exponent float64) node { return must(nodes.Pow(x, scalar(x, exponent))) }

func lpPool(c *call) node {
	order := float64(c.int("p", 2))
	return raised(c.pool().sums(raised(must(nodes.Abs(c.in(0))), order)), 1/order)
}

func globalPool(ofImages func(node, nodes.PoolOptions) (node, error), ofAny reducer) operator {
	return one(func(c *call) node {
		x := c.in(0)
		requireRank(x, 3, ir.MaxRank)
		if rank(x) == 4 {
			return must(ofImages(x, nodes.PoolOptions{Global: true}))
		}
		return must(ofAny(x, nodes.ReduceOptions{Axes: between(2, rank(x)), Keep: true}))
	})
}
