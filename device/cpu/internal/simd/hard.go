package simd

// hard is the portable form of the functions of [ir.Hard]. The gradients take the incoming gradient and then the activation's argument.
func hard(f Func, a, b float64) float64 {
	switch {
	case f == ReLU6:
		return min(max(a, 0), 6)
	case f == HardSigmoid:
		return min(max(a+3, 0), 6) / 6
	case f == HardSwish:
		return a * hard(HardSigmoid, a, a)
	case f == ReLU6Gradient && b > 0 && b < 6, f == HardSwishGradient && b >= 3:
		return a
	case f == HardSigmoidGradient && b > -3 && b < 3:
		return a / 6
	case f == HardSwishGradient && b > -3:
		return a * ((b + 1.5) / 3)
	}
	return 0
}
