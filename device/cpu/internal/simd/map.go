package simd

import (
	"math"

	"github.com/eddy/eddy/ir"
)

// Func is an element-wise function of a, or of a and b.
type Func uint8

// The functions. Those from Sign on have no assembly.
const (
	Identity Func = iota
	Abs
	Sqrt
	Exp
	Expm1
	Log
	Log1p
	Tanh
	Erf
	Add
	Sub
	Mul
	Div
	DivOrZero
	Max
	Min
	Greater
	AtLeast
	Equal
	Gate    // as [ir.Gate]
	AddGate // the leaky ReLU of a + b
	MulAdd  // the destination plus a * b
	ReLU6   // This and the next five are as in [ir.Hard].
	ReLU6Gradient
	HardSigmoid
	HardSigmoidGradient
	HardSwish
	HardSwishGradient
	Sign
	Floor
	Sin
	Cos
	Pow
)

// Map sets the rows × n elements of dst, whose rows are contiguous, to f of a
// and b, whose Col is 1 or 0. Rows are done in order, so a dst that is also a,
// with Row 0, folds b's rows. Only the gates use slope.
func Map[T ir.Number](f Func, dst, a, b Matrix[T], rows, n int, slope T) {
	MapViews(f, &dst, &a, &b, rows, n, slope)
}

// MapViews is [Map] for callers that keep their views, and make so many calls that copying those would show.
func MapViews[T ir.Number](f Func, dst, a, b *Matrix[T], rows, n int, slope T) {
	if dst.Row == n && a.Row == n*a.Col && b.Row == n*b.Col { // The rows are contiguous, so they can be one long row.
		n *= rows
		rows = 1
	}
	if fast := assembly[T](); fast != nil && int(f) < len(fast.maps) {
		runMap(fast, f, dst, a, b, rows, n, slope)
		return
	}
	for i := range rows {
		mapRow(f, dst.Data[i*dst.Row:][:n], a.At(i, 0), b.At(i, 0), slope)
	}
}

func runMap[T ir.Number](fast *kernels, f Func, dst, a, b *Matrix[T], rows, n int, slope T) {
	vector := 4 * fast.lanes
	fast.maps[f](dst.pointer(rows, n), a.pointer(rows, n), b.pointer(rows, n),
		rows, n, 4*dst.Row, 4*a.Row, 4*b.Row, vector*a.Col, vector*b.Col, float32(slope))
}

// Apply is [Map] for a function of one argument.
func Apply[T ir.Number](f Func, dst, a Matrix[T], rows, n int) { Map(f, dst, a, a, rows, n, 0) }

// Copy copies rows × n elements.
// It is called on rows so short that [Map]'s own overhead would show.
func Copy[T ir.Number](dst, src Matrix[T], rows, n int) {
	fast := assembly[T]()
	if fast == nil && n < 8 {
		copyStrided(dst, src, rows, n)
		return
	}
	if fast == nil || dst.Row == n && src.Row == n*src.Col {
		Apply(Identity, dst, src, rows, n)
		return
	}
	fast.maps[Identity](dst.pointer(rows, n), src.pointer(rows, n), nil, rows, n, 4*dst.Row, 4*src.Row, 0, 4*fast.lanes*src.Col, 0, 0)
}

// Clear sets rows × n elements to zero.
func Clear[T ir.Number](dst Matrix[T], rows, n int) {
	if rows > 0 && n > 0 {
		Copy(dst, Scalar(ir.Reinterpret[T](zero)), rows, n)
	}
}

var zero = make([]uint64, 1)

func mapRow[T ir.Number](f Func, dst []T, a, b Matrix[T], slope T) {
	each := func(g func(x, y T) T) {
		for j := range dst {
			dst[j] = g(a.Data[j*a.Col], b.Data[j*b.Col])
		}
	}
	switch f {
	case Identity:
		if a.Col == 1 {
			copy(dst, a.Data)
		} else {
			each(func(x, _ T) T { return x })
		}
	case Add:
		each(func(x, y T) T { return x + y })
	case Sub:
		each(func(x, y T) T { return x - y })
	case Mul:
		each(func(x, y T) T { return x * y })
	case Div:
		each(func(x, y T) T { return x / y })
	case DivOrZero:
		each(divOrZero)
	case Max:
		each(func(x, y T) T { return max(x, y) })
	case Min:
		each(func(x, y T) T { return min(x, y) })
	case Gate:
		each(func(x, y T) T { return gate(x, y, slope) })
	case AddGate:
		each(func(x, y T) T { return gate(x+y, x+y, slope) })
	case MulAdd:
		for j := range dst {
			dst[j] += a.Data[j*a.Col] * b.Data[j*b.Col]
		}
	case ReLU6, ReLU6Gradient, HardSigmoid, HardSigmoidGradient, HardSwish, HardSwishGradient:
		each(func(x, y T) T { return T(hard(f, float64(x), float64(y))) })
	case Pow:
		each(power)
	case Greater:
		each(func(x, y T) T { return oneIf[T](x > y) })
	case AtLeast:
		each(func(x, y T) T { return oneIf[T](x >= y) })
	case Equal:
		each(func(x, y T) T { return oneIf[T](x == y) })
	default:
		g := scalarFuncs[f]
		each(func(x, _ T) T { return T(g(float64(x))) })
	}
}

var scalarFuncs = [...]func(float64) float64{
	Abs: math.Abs, Sqrt: math.Sqrt, Exp: math.Exp, Sign: Signum[float64], Floor: math.Floor,
	Log: math.Log, Expm1: math.Expm1, Log1p: math.Log1p, Sin: math.Sin, Cos: math.Cos, Tanh: math.Tanh, Erf: math.Erf,
}

// Signum is -1, 0 or 1 by the sign of x, and NaN for NaN.
func Signum[T Float](x T) T {
	switch {
	case x > 0:
		return 1
	case x < 0:
		return -1
	}
	return x
}

func divOrZero[T ir.Number](x, y T) T {
	if y == 0 {
		return 0
	}
	return x / y
}

func gate[T ir.Number](x, control, slope T) T {
	switch closed := control <= 0; {
	case !closed:
		return x
	case slope == 0:
		return 0
	}
	return slope * x
}

func oneIf[T ir.Number](condition bool) T {
	if condition {
		return 1
	}
	return 0
}
