package converter

import (
	"math"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
)

// cast converts the first operand, and with Checked has the model fail where eddy's run would.
func (c *call) cast(p ir.Cast) *model.Value {
	if p.Checked {
		return checkedCast(c.x.value, c.x.DType, c.Result.DType)
	}
	return c.x.value.Cast(c.Result.DType)
}

func checkedCast(x *model.Value, from, to ir.DType) *model.Value {
	if to.Covers(from) {
		return x.Cast(to)
	}
	number := func(v float64) *model.Value { return model.Scalar(from, v) }
	least, above := to.Bounds()
	var outside *model.Value
	switch {
	case to.IsFloat():
		magnitude := x.Do("Abs")
		outside = both(magnitude.Do("GreaterOrEqual", number(above)), number(math.Inf(1)).Do("Greater", magnitude))
	case from.IsFloat(): // A fraction just below the least value is truncated to it.
		outside = invert(both(x.Do("Sub", number(least)).Do("Greater", number(-1)), number(above).Do("Greater", x)))
	default:
		outside = invert(both(x.Do("GreaterOrEqual", number(least)), number(above).Do("Greater", x)))
	}
	return failWhere(outside, x, from, "cast_out_of_range").Cast(to)
}

// both is a float32 mask of where two conditions hold. More targets have Mul than And.
func both(a, b *model.Value) *model.Value { return a.Cast(ir.Float32).Do("Mul", b.Cast(ir.Float32)) }

// invert turns a float32 mask's zeros to ones, and its ones to zeros.
func invert(mask *model.Value) *model.Value { return model.Scalar(ir.Float32, 1).Do("Sub", mask) }

// failWhere is x, but fails the model's run if any element of a float32 mask is 1. ONNX has no assertion, so
// the count of those elements indexes a table of one zero. The runtime's message has the reason, as the node's name.
func failWhere(mask, x *model.Value, dtype ir.DType, reason string) *model.Value {
	count := mask.Reshape(-1).Do("ReduceSum").With("keepdims", 0).Cast(ir.Int64)
	zero := model.Scalar(dtype, 0).Reshape(1).Gather(0, count)
	zero.Name = reason
	return x.Do("Sub", zero)
}

// integerPower multiplies by repeated squaring, because runtimes compute Pow in floating point, which rounds.
func integerPower(dtype ir.DType, base, exponent *model.Value) *model.Value {
	const exponentBits = 7
	integer := func(v float64) *model.Value { return model.Scalar(ir.Int64, v) }
	float := func(v float64) *model.Value { return model.Scalar(ir.Float32, v) }
	lowestBit := func(n *model.Value) *model.Value { // It is -1 for a negative odd number.
		return n.Do("Sub", n.Do("Div", integer(2)).Do("Mul", integer(2)))
	}
	base, exponent = base.Cast(ir.Int64), exponent.Cast(ir.Int64)
	isNegative := integer(0).Do("Greater", exponent)
	dividesByZero := both(isNegative, base.Do("Equal", integer(0)))

	// A negative power of anything but ±1 is 0, as a positive power of 0 is. Past 64, only an exponent's parity matters.
	vanishes := both(isNegative, base.Cast(ir.Float32).Do("Abs").Do("Greater", float(1)))
	base = base.Do("Mul", invert(vanishes).Cast(ir.Int64))
	large := lowestBit(exponent).Do("Abs").Do("Add", integer(64))
	exponent = isNegative.Do("Where", large, exponent.Do("Greater", integer(64)).Do("Where", large, exponent))

	result, square, rest := integer(1), base, exponent
	for range exponentBits {
		result = result.Do("Mul", lowestBit(rest).Do("Equal", integer(1)).Do("Where", square, integer(1)))
		square = square.Do("Mul", square)
		rest = rest.Do("Div", integer(2))
	}

	// A result that has wrapped around differs from the true one by a multiple of 2^64, which even float32 shows.
	estimate := base.Cast(ir.Float32).Do("Pow", exponent.Cast(ir.Float32))
	overflows := estimate.Do("Sub", result.Cast(ir.Float32)).Do("Abs").Do("Greater", float(0x1p62)).Cast(ir.Float32)
	return checkedCast(failWhere(overflows.Do("Add", dividesByZero), result, ir.Int64, "power_out_of_range"), ir.Int64, dtype)
}
