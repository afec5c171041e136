package importer

import (
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

// withAlpha is an activation with one attribute.
func withAlpha(f func(x node, alpha float64) (node, error), otherwise float64) operator {
	return one(func(c *call) node { return must(f(c.in(0), c.float("alpha", otherwise))) })
}

func preLU(c *call) node {
	x, slope := c.in(0), c.in(1)
	if c.opset < 7 && rank(slope) == 1 { // The oldest opsets have a slope for each channel.
		return must(nodes.PReLU(x, slope))
	}
	return where(greater(x, scalar(x, 0)), x, mul(x, slope))
}

func selu(c *call) node {
	return scaled(must(nodes.ELU(c.in(0), c.float("alpha", 1.6732632423543772))), c.float("gamma", 1.0507009873554805))
}

func gelu(c *call) node {
	return must(c.choice("approximate", "none", map[string]func(node) (node, error){"none": nodes.GELU, "tanh": nodes.GELUTanh})(c.in(0)))
}

func hardSigmoid(c *call) node {
	slope, offset := c.float("alpha", 0.2), c.float("beta", 0.5)
	if float32(slope) == 1.0/6 && offset == 0.5 {
		return must(nodes.HardSigmoid(c.in(0)))
	}
	return must(nodes.HardTanh(must(nodes.Shift(scaled(c.in(0), slope), offset)), 0, 1))
}

func swish(c *call) node {
	return mul(c.in(0), must(nodes.Sigmoid(scaled(c.in(0), c.float("alpha", 1)))))
}

func thresholdedReLU(c *call) node {
	x := c.in(0)
	return where(greater(x, scalar(x, c.float("alpha", 1))), x, scalar(x, 0))
}

func shrink(c *call) node {
	threshold, bias := c.float("lambd", 0.5), c.float("bias", 0)
	return asFloats(c.in(0), func(x node) node {
		above := where(greater(x, scalar(x, threshold)), sub(x, scalar(x, bias)), scalar(x, 0))
		return where(greater(scalar(x, -threshold), x), add(x, scalar(x, bias)), above)
	})
}

// alongAxis is a softmax or its like. Before opset 13, those worked on all the axes from the given one on, as one.
func alongAxis(f func(x node, axis int) (node, error)) operator {
	return one(func(c *call) node {
		x := c.in(0)
		axis := c.softmaxAxis()
		if c.opset >= 13 || axis == rank(x)-1 {
			return must(f(x, axis))
		}
		return reshapedLike(must(f(reshaped(x, sizeOf(x, 0, axis), sizeOf(x, axis, rank(x))), 1)), x)
	})
}

func (c *call) softmaxAxis() int {
	if c.opset < 13 {
		return c.axis(c.in(0), 1)
	}
	return c.axis(c.in(0), -1)
}

func hardmax(x node, axis int) (node, error) {
	first := unsqueezed(cast(must(nodes.ArgMax(x, axis)), ir.Int64), axis)
	return cast(equal(positions(x, axis), first), dtypeOf(x)), nil
}
