package nodes

import (
	"math"

	"github.com/eddy/eddy/ir"
)

// A product with a mask of zeros is NaN wherever the other factor is infinite or NaN.
// The functions here select with a gate instead, which gives exactly 0.

// choose is yes where a mask of zeros and ones is 1, and no elsewhere.
func choose(mask, yes, no *expr) *expr {
	// A control of ±½ is far from the gates' kink at 0, which a gradient check would report.
	control := mask.Shift(-0.5)
	return yes.Gate(control).Add(no.Gate(control.Map(ir.Neg)))
}

// not inverts a mask of zeros and ones.
func not(mask *expr) *expr { return mask.Scalar(1).Sub(mask) }

// shareOf is gradient * share, and exactly 0 where the share is 0. The share is never negative.
func shareOf(gradient, share *expr) *expr { return gradient.Mul(share).Gate(share) }

// timesOrZero is x * factor, and is 0 where the factor is 0, even if x is not finite. It selects only
// where the product is NaN, so the derivative with respect to a factor of 0 is still x.
func timesOrZero(x, factor *expr) *expr {
	product := x.Mul(factor)
	isNumber := product.Zip(ir.AtLeast, product.Scalar(math.Inf(-1)))
	return product.Gate(factor.Map(ir.Abs).Add(isNumber))
}
