package nodes

import (
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Ceil rounds up.
func Ceil(x *Node) (*Node, error) {
	return activation("ceil", x, func(x *expr) *expr { return x.Map(ir.Neg).Map(ir.Floor).Map(ir.Neg) })
}

// Round gives the nearest whole number, and the even one at a tie.
func Round(x *Node) (*Node, error) {
	return activation("round", x, func(x *expr) *expr {
		floor := x.Map(ir.Floor)
		fraction, half := x.Sub(floor), x.Scalar(0.5)
		isOdd := floor.Scale(0.5).Zip(ir.Greater, floor.Scale(0.5).Map(ir.Floor))
		return floor.Add(fraction.Zip(ir.Greater, half)).Add(fraction.Zip(ir.Equal, half).Mul(isOdd))
	})
}

// FMod is what is left of a after a division by b that rounds towards 0. It has a's sign, as C's fmod has.
func FMod(a, b *Node) (*Node, error) {
	return build2(a, b, func(a, b *expr) *expr { return truncatedRemainder(promote(a, b)) })
}

// Remainder is what is left of a after a division by b that rounds down. It has b's sign, as Python's % has.
func Remainder(a, b *Node) (*Node, error) {
	return build2(a, b, func(a, b *expr) *expr {
		a, b = promote(a, b)
		rest, zero := truncatedRemainder(a, b), a.Scalar(0)
		signsDiffer := rest.Zip(ir.Greater, zero).Mul(zero.Zip(ir.Greater, b)).Add(zero.Zip(ir.Greater, rest).Mul(b.Zip(ir.Greater, zero)))
		if a.Type.DType.IsFloat() {
			return rest.Add(b.Gate(signsDiffer.Shift(-0.5)))
		}
		return rest.Add(b.Mul(signsDiffer))
	})
}

// truncatedRemainder computes floats in float64, in which that of float32 is exact for quotients up to 2^29.
func truncatedRemainder(a, b *expr) *expr {
	quotient := a.Div(b)
	if quotient.Err != nil || !a.Type.DType.IsFloat() {
		return a.Sub(quotient.Mul(b))
	}
	dividend, divisor := a.Cast(ir.Float64), b.Cast(ir.Float64)
	quotient = dividend.Div(divisor).Apply(op.StopGradient{})
	times := quotient.Map(ir.Abs).Map(ir.Floor)
	// The gate keeps an infinite divisor, which fits 0 times, from giving NaN.
	return dividend.Sub(times.Mul(quotient.Map(ir.Sign)).Mul(divisor).Gate(times.Shift(-0.5))).Cast(a.Type.DType)
}
