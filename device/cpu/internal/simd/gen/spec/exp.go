package spec

import "math"

// Exp clamps x, splits it into n·ln 2 + r, sums the series of exp(r), and scales
// by 2^n in two halves, so that overflow and underflow come out right.
const (
	ExpLowest, ExpHighest = -104, 89
	Ln2High               = 0.693359375 // its product with n is exact
	Ln2Low                = math.Ln2 - Ln2High
	Rounding              = 3 << 22 // adding it leaves a float32's integer part in the low bits
)

// ExpSeries lists the coefficients of exp(r), from the highest power down.
func ExpSeries() (coefficients []float64) {
	for power := 7.0; power >= 0; power-- {
		coefficients = append(coefficients, 1/math.Gamma(power+1))
	}
	return coefficients
}
