package spec

import "math"

// Lanes emits arithmetic on whole vectors, in some instruction set.
type Lanes interface {
	// Do sets dst from a and b.
	Do(op Op, dst Register, a, b Value)
	// Shift shifts src's bits left, or with a negative count right with its sign.
	Shift(dst, src Register, count int)
	// Keep leaves dst as it is where a > b, and elsewhere sets it to otherwise.
	Keep(dst Register, a, b, otherwise Value)
}

// Op is an operation of [Lanes].
type Op int

// The operations. Those that clamp pass on a NaN in a.
const (
	Copy Op = iota // of a
	Add
	Sub
	Mul
	Div
	AddProduct // dst + a*b
	Horner     // dst*a + b
	AtMost
	AtLeast
	AddInts
	SubInts
)

// Value is a [Register] or a [Constant].
type Value any

// Register is a vector's worth of a formula's variable.
type Register int

// A formula finds its argument in X, and leaves its result there.
const (
	X Register = iota
	T
	U
	V
	W
	Registers = iota
)

// Constant is the same in every lane.
type Constant float64

// Bits is a constant as a float32.
func (c Constant) Bits() uint32 { return math.Float32bits(float32(c)) }
