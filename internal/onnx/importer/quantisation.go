package importer

import (
	"math"

	"github.com/eddy/eddy/internal/onnx/format"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

// perElement makes a scale or a zero point broadcast to x. It holds one number, one for each slice along an axis, or one for each block.
func (c *call) perElement(input int, x node) node {
	n, axis, block := c.settingNode(input), c.int("axis", 1), c.int("block_size", 0)
	switch {
	case n == nil:
		return nil
	case shapeOf(n).Size() == 1:
		return reshaped(n)
	case block > 0:
		return must(nodes.IndexSelect(n, div(countTo(lengthOf(x, axis)), ints(x, block)), axis))
	}
	return onAxis(n, axisOf(x, axis), rank(x))
}

var quantisedRanges = map[format.Element][2]float64{
	format.Uint8: {0, math.MaxUint8}, format.Int8: {math.MinInt8, math.MaxInt8}, format.Uint16: {0, math.MaxUint16}, format.Int16: {math.MinInt16, math.MaxInt16},
}

func quantizeLinear(c *call) node {
	c.ignore("saturate") // It concerns 8-bit floats.
	element := format.Element(c.int("output_dtype", 0))
	if zero := c.value(2); zero != nil && c.typeOfValue(zero).DType != ir.Uint8 {
		element = zero.element
	} else if element == 0 {
		element = format.Uint8
	}
	if _, ok := quantisedRanges[element]; !ok {
		c.refuse("%v", element)
	}
	x := c.in(0)
	c.required(1)
	scale := c.perElement(1, x)
	return quantised(cast(x, dtypeOf(scale)), scale, c.perElement(2, x), element)
}

// quantised rounds x / scale, adds the zero point, which may be nil, and saturates.
func quantised(x, scale, zero node, element format.Element) node {
	y := must(nodes.Round(div(x, scale)))
	if zero != nil {
		y = add(y, cast(zero, dtypeOf(y)))
	}
	dtype, _ := element.HeldAs()
	return cast(must(nodes.Clamp(y, quantisedRanges[element][0], quantisedRanges[element][1])), dtype)
}

// centred is integers minus their zero point, which may be nil, as floats.
func centred(x, zero node, dtype ir.DType) node {
	if zero == nil {
		return cast(x, dtype)
	}
	return sub(cast(x, dtype), cast(zero, dtype))
}

func dequantizeLinear(c *call) node {
	x := c.in(0)
	c.required(1)
	scale := c.perElement(1, x)
	return cast(mul(centred(x, c.perElement(2, x), dtypeOf(scale)), scale), c.dtype("output_dtype", dtypeOf(scale)))
}

// dynamicQuantize spreads x's range, widened to hold 0, over uint8. It also gives the scale and the zero point.
func dynamicQuantize(c *call) []node {
	x := c.in(0)
	lo, hi := minimum(must(nodes.Min(x, nodes.ReduceOptions{})), scalar(x, 0)), maximum(must(nodes.Max(x, nodes.ReduceOptions{})), scalar(x, 0))
	scale := div(sub(hi, lo), scalar(x, math.MaxUint8))
	scale = add(scale, isZero(scale))
	zero := quantised(negated(lo), scale, nil, format.Uint8)
	return []node{quantised(x, scale, zero, format.Uint8), scale, zero}
}

// matMulInteger computes in float64, in which its sums are exact.
func matMulInteger(c *call) node {
	rowZeros := c.optional(2)
	if rowZeros != nil && rank(rowZeros) == 1 {
		rowZeros = unsqueezed(rowZeros, 1)
	}
	return cast(matrixProduct(centred(c.in(0), rowZeros, ir.Float64), centred(c.in(1), c.optional(3), ir.Float64)), ir.Int32)
}

// convInteger computes in float64. It rounds, because a fast convolution's sums are not exact.
func convInteger(c *call) node {
	weight, filterZeros := c.in(1), c.optional(3)
	if filterZeros != nil && rank(filterZeros) == 1 {
		filterZeros = onAxis(filterZeros, 0, rank(weight))
	}
	return cast(must(nodes.Round(c.convolve(centred(c.in(0), c.optional(2), ir.Float64), centred(weight, filterZeros, ir.Float64), nil))), ir.Int32)
}
