package simd

import (
	"errors"
	"fmt"
	"math"

	"github.com/eddy/eddy/ir"
)

// power is base to the power exponent. Like a division of integers, it panics if an integer result does not exist.
func power[T ir.Number](base, exponent T) T {
	if isFloat := T(1)/2 != 0; isFloat {
		return T(math.Pow(float64(base), float64(exponent)))
	}
	if base == 0 && exponent < 0 {
		panic(errors.New("integer divide by zero"))
	}
	result, fits := integerPower(int64(base), int64(exponent))
	if !fits || int64(T(result)) != result {
		panic(fmt.Errorf("%v to the power %v overflows its integer type", base, exponent))
	}
	return T(result)
}

// integerPower is exact, and reports whether the result fits an int64. A negative power is truncated, as a quotient is.
func integerPower(base, exponent int64) (result int64, fits bool) {
	switch {
	case exponent == 0, base == 1, base == -1 && exponent%2 == 0:
		return 1, true
	case base == 0, base == -1:
		return base, true
	case exponent < 0:
		return 0, true
	}
	// The base is at least 2 in magnitude, so the loop ends within 64 turns.
	result = 1
	for range exponent {
		next := result * base
		if next/base != result {
			return 0, false
		}
		result = next
	}
	return result, true
}
