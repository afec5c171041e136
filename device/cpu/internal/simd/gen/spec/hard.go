package spec

func relu6(l Lanes) { clamp(l, X, 0, 6) }

func hardSwish(l Lanes) {
	hardSigmoid(l, T)
	l.Do(Mul, X, X, T)
}

func hardSigmoid(l Lanes, dst Register) {
	clamp(l, dst, -3, 3)
	l.Do(Add, dst, dst, Constant(3))
	l.Do(Mul, dst, dst, Constant(1.0/6)) // The rounding gives exactly 1 for 6.
}

// Gradients are functions of two arguments: the incoming gradient in X, and the activation's argument in T.
var Gradients = []Formula{
	{"ReLU6Gradient", func(l Lanes) { keepBetween(l, 0, 6) }},
	{"HardSigmoidGradient", func(l Lanes) {
		l.Do(Mul, X, X, Constant(1.0/6))
		keepBetween(l, -3, 3)
	}},
	{"HardSwishGradient", func(l Lanes) {
		l.Do(Add, U, T, Constant(1.5))
		l.Do(Mul, U, U, Constant(1.0/3))
		l.Keep(U, Constant(3), T, Constant(1))
		l.Do(Mul, X, X, U)
		l.Keep(X, T, Constant(-3), Constant(0))
	}},
}

// keepBetween sets X to 0 unless T lies strictly between two bounds.
func keepBetween(l Lanes, lo, hi Constant) {
	l.Keep(X, T, lo, Constant(0))
	l.Keep(X, hi, T, Constant(0))
}
