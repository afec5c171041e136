package importer

import (
	"math"
	"slices"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

func unary(f func(node) (node, error)) operator {
	return one(func(c *call) node { return must(f(c.in(0))) })
}

// numeric is a function that has one form for floats and another for integers.
func numeric(ofFloats func(node) (node, error), ofIntegers func(node) node) operator {
	return one(func(c *call) node {
		if dtypeOf(c.in(0)).IsFloat() {
			return must(ofFloats(c.in(0)))
		}
		return ofIntegers(c.in(0))
	})
}

func unchanged(x node) node   { return x }
func integerReLU(x node) node { return maximum(x, scalar(x, 0)) }
func integerAbs(x node) node  { return mul(x, integerSign(x)) }
func integerSign(x node) node { return sub(greater(x, scalar(x, 0)), greater(scalar(x, 0), x)) }

func reciprocal(c *call) node { return div(scalar(c.in(0), 1), c.in(0)) }

// operands gives the two inputs of an arithmetic operator. Before opset 7, an attribute could say where the second one's axes lie.
func (c *call) operands() (a, b node) {
	a, b = c.in(0), c.in(1)
	if c.opset >= 7 {
		return a, b
	}
	c.ignore("broadcast")
	if c.has("axis") {
		b = unsqueezed(b, between(rank(b), rank(a)-c.axis(a, 0))...)
	}
	return a, b
}

func binary(f func(a, b node) (node, error)) operator {
	return one(func(c *call) node { return must(f(c.operands())) })
}

// folded applies a function of two nodes to any number.
func folded(f func(a, b node) node) operator {
	return one(func(c *call) node { return fold(f, c.all()) })
}

func fold(f func(a, b node) node, list []node) node {
	result := list[0]
	for _, x := range list[1:] {
		result = f(result, x)
	}
	return result
}

func meanOfInputs(c *call) node { return scaled(fold(add, c.all()), 1/float64(len(c.inputs))) }

func power(c *call) node {
	base := c.in(0)
	// A square or a cube is much faster as a product.
	if n, _ := c.number(c.required(1)); (n == 2 || n == 3) && c.opset >= 7 && c.rankOf(c.inputs[1]) <= rank(base) {
		return fold(mul, slices.Repeat([]node{base}, int(n)))
	}
	_, exponent := c.operands()
	if dtypeOf(exponent).IsFloat() {
		return asFloats(base, func(base node) node { return must(nodes.Pow(base, cast(exponent, dtypeOf(base)))) })
	}
	return must(nodes.Pow(base, cast(exponent, dtypeOf(base))))
}

func modulus(c *call) node {
	if c.flag("fmod") {
		return must(nodes.FMod(c.operands()))
	}
	return must(nodes.Remainder(c.operands()))
}

// clip takes its bounds from attributes before opset 11, and then from inputs.
func clip(c *call) node {
	x := c.in(0)
	lo, hi := c.float("min", math.Inf(-1)), c.float("max", math.Inf(1))
	areFixed := dtypeOf(x).IsFloat()
	for i, bound := range []*float64{&lo, &hi} {
		if v := c.value(1 + i); v != nil {
			if elements, _ := c.setting(v); len(elements) == 1 {
				*bound = elements[0]
			} else {
				areFixed = false
			}
		}
	}
	switch {
	case areFixed && lo < hi && !math.IsInf(hi-lo, 0):
		return must(nodes.HardTanh(x, lo, hi))
	case areFixed && lo <= hi:
		return must(nodes.Clamp(x, lo, hi))
	case areFixed: // The upper bound wins.
		return fullLike(x, hi)
	}
	if lower := c.settingNode(1); lower != nil {
		x = maximum(x, lower)
	}
	if upper := c.settingNode(2); upper != nil {
		x = minimum(x, upper)
	}
	return x
}

// comparison gives bools, where eddy's comparisons keep their operands' type.
func comparison(f func(a, b node) node) operator {
	return one(func(c *call) node { return cast(f(c.operands()), ir.Bool) })
}

func reversed(f func(a, b node) node) func(a, b node) node {
	return func(a, b node) node { return f(b, a) }
}

func differs(a, b node) node { return isZero(equal(a, b)) }
func not(c *call) node       { return cast(isZero(c.in(0)), ir.Bool) }
func choose(c *call) node    { return where(c.in(0), c.in(1), c.in(2)) }

func isNaN(c *call) node {
	return cast(isZero(atLeast(c.in(0), scalar(c.in(0), math.Inf(-1)))), ir.Bool)
}

func isInf(c *call) node {
	x := c.in(0)
	found := fullLike(x, 0)
	if c.int("detect_negative", 1) != 0 {
		found = add(found, equal(x, scalar(x, math.Inf(-1))))
	}
	if c.int("detect_positive", 1) != 0 {
		found = add(found, equal(x, scalar(x, math.Inf(1))))
	}
	return cast(found, ir.Bool)
}
