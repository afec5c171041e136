package spec

import "math"

// Formula is an element-wise function that every instruction set computes in the same steps, under its name in package simd.
type Formula struct {
	Name string
	Emit func(Lanes)
}

// Formulas are right to 4e-7 of their value. The coefficients of the quotients are minimax fits.
var Formulas = []Formula{
	{"Exp", exp},
	{"Expm1", expm1},
	{"ReLU6", relu6},
	{"HardSigmoid", func(l Lanes) { hardSigmoid(l, X) }},
	{"HardSwish", hardSwish},
	{"Log", func(l Lanes) {
		l.Do(Copy, W, Constant(0), nil)
		logarithm(l)
	}},
	{"Log1p", func(l Lanes) { // The rounding error of 1 + x, times the logarithm's slope, is added back.
		l.Do(Copy, W, X, nil)
		l.Do(Add, X, X, Constant(1))
		l.Do(Sub, T, X, Constant(1))
		l.Do(Sub, W, W, T)
		l.Do(Div, W, W, X)
		logarithm(l)
	}},
	{"Tanh", saturating(9,
		[]Constant{1.33546511e-08, 2.06090739e-05, 0.00349558757, 0.133810251, 1},
		[]Constant{7.7765538e-07, 0.000328563394, 0.02587698, 0.467143407, 1})},
	{"Erf", saturating(4,
		[]Constant{1.98678101e-06, 0.000284567157, 0.00388338154, 0.05310186, 0.193545883, 1.12837914},
		[]Constant{3.74202276e-05, 0.00118558108, 0.0152073248, 0.115350345, 0.504858128, 1})},
}

const (
	ln2High  Constant = 0.693359375 // its product with an exponent is exact
	ln2Low            = math.Ln2 - ln2High
	rounding Constant = 3 << 22 // adding it leaves a float32's integer part in the low bits
)

// polynomial takes its coefficients from the highest power down.
func polynomial(l Lanes, dst, x Register, coefficients []Constant) {
	l.Do(Copy, dst, coefficients[0], nil)
	for _, c := range coefficients[1:] {
		l.Do(Horner, dst, x, c)
	}
}

func clamp(l Lanes, dst Register, lo, hi Constant) {
	l.Do(AtMost, dst, X, hi)
	l.Do(AtLeast, dst, dst, lo)
}

// exp splits x into n·ln 2 + r, sums the series of exp(r), and scales by 2^n in two halves, so that overflow and underflow come out right.
func exp(l Lanes) {
	const r, n, half = T, U, V
	clamp(l, r, -104, 89)
	l.Do(Copy, n, rounding, nil)
	l.Do(AddProduct, n, r, Constant(math.Log2E))
	l.Do(Sub, half, n, rounding)
	l.Do(AddProduct, r, half, -ln2High)
	l.Do(AddProduct, r, half, -ln2Low)
	polynomial(l, X, r, []Constant{1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1})
	l.Do(SubInts, n, n, rounding)
	l.Shift(half, n, -1)
	l.Do(SubInts, n, n, half)
	for _, power := range []Register{half, n} {
		l.Shift(power, power, 23)
		l.Do(AddInts, power, power, Constant(1))
		l.Do(Mul, X, X, power)
	}
}

// expm1 sums its own series near 0, where exp(x) - 1 would lose digits.
func expm1(l Lanes) {
	l.Do(Copy, W, X, nil)
	exp(l)
	l.Do(Sub, X, X, Constant(1))
	polynomial(l, T, W, []Constant{1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1})
	l.Do(Mul, T, T, W)
	l.Do(Absolute, W, W, nil)
	l.Keep(X, W, Constant(0.5), T)
}

// logarithm is log(X) + W. It splits X into m·2^e with m near 1, and sums the series of log m in s = (m-1)/(m+1).
func logarithm(l Lanes) {
	const m, e, spare = T, U, V
	const leastNormal, boost Constant = 0x1p-126, 23
	l.Do(Mul, spare, X, Constant(1<<boost))
	l.Do(Copy, m, X, nil)
	l.Keep(m, X, leastNormal, spare)
	l.Do(SubInts, e, m, Constant(math.Sqrt2/2))
	l.Shift(e, e, -23)
	l.Shift(spare, e, 23)
	l.Do(SubInts, m, m, spare)
	l.Do(AddInts, e, e, rounding)
	l.Do(Sub, e, e, rounding)
	l.Do(Sub, spare, e, boost)
	l.Keep(e, X, leastNormal, spare)
	l.Do(AddProduct, W, e, ln2Low)

	l.Do(Add, spare, m, Constant(1))
	l.Do(Sub, m, m, Constant(1))
	l.Do(Div, m, m, spare)
	l.Do(AddProduct, W, e, ln2High)
	l.Do(Mul, e, m, m)
	polynomial(l, spare, e, []Constant{2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2})
	l.Do(AddProduct, W, m, spare)

	l.Keep(W, Constant(math.Inf(1)), X, X)
	l.Keep(W, X, Constant(0), Constant(math.Inf(-1)))
	l.Keep(W, X, Constant(-math.SmallestNonzeroFloat32), Constant(math.NaN()))
	l.Do(Copy, X, W, nil)
}

// saturating is x·p(x²)/q(x²), for an odd function that a float32 cannot tell from ±1 beyond a limit.
func saturating(limit Constant, p, q []Constant) func(Lanes) {
	return func(l Lanes) {
		clamp(l, X, -limit, limit)
		l.Do(Mul, T, X, X)
		polynomial(l, U, T, p)
		polynomial(l, V, T, q)
		l.Do(Mul, X, X, U)
		l.Do(Div, X, X, V)
		clamp(l, X, -1, 1)
	}
}
