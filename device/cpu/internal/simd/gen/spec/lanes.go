package spec

import "math"

// Lanes emits arithmetic on whole vectors, in some instruction set.
type Lanes interface {
	// Do sets dst from a and b. An operation on a alone takes nil for b.
	Do(op Op, dst Register, a, b Value)
	// Shift shifts src's bits left, or with a negative count right with its sign.
	Shift(dst, src Register, count int)
	// Keep leaves dst as it is where a > b, and elsewhere sets it to otherwise.
	Keep(dst Register, a, b, otherwise Value)
	// ArgMax sets best to the [Maximum] of best and x, and sets index to candidate where that changes best.
	ArgMax(best, index, x, candidate Register)
}

// Op is an operation of [Lanes].
type Op int

// The operations. Those whose names end in Ints take each lane's bits as a signed integer.
const (
	Copy     Op = iota // a
	Absolute           // |a|
	Root               // the square root of a
	Add
	Sub
	Mul
	Div
	AddProduct // dst + a*b
	SubProduct // dst - a*b
	Horner     // dst*a + b
	AtMost     // a, clamped from above by b, which is not NaN
	AtLeast    // a, clamped from below by b, which is not NaN
	Maximum    // NaN if a or b is
	Minimum    // NaN if a or b is
	AddInts
	SubInts
	MaxInts
	MinInts
	And // of the bits
	Or  // of the bits
)

// Value is a [Register] or a [Constant].
type Value any

// Register is a variable that holds vectors: one for each vector of a [Span], or one that they all share.
type Register int

// A formula finds its argument in X, and leaves its result there. The others are its temporaries.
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
