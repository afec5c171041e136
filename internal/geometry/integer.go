// Package geometry holds the rules for shapes and for pooling windows that are needed in two forms. Package op
// applies them to known lengths, and the ONNX converter to lengths that a model computes when it runs.
package geometry

// Integer is a whole number with arithmetic: an [Int], or a symbolic length.
type Integer[T any] interface {
	Constant(n int) T // ignores its receiver
	Plus(T) T
	Minus(T) T
	Times(T) T
	Over(T) T // divides a number that is not negative, and rounds down
	Max(T) T
	Min(T) T
}

// Int is an [Integer] whose value is known.
type Int int

// Constant is n.
func (Int) Constant(n int) Int { return Int(n) }

// Plus is a + b.
func (a Int) Plus(b Int) Int { return a + b }

// Minus is a - b.
func (a Int) Minus(b Int) Int { return a - b }

// Times is a * b.
func (a Int) Times(b Int) Int { return a * b }

// Over is a / b.
func (a Int) Over(b Int) Int { return a / b }

// Max is the larger of a and b.
func (a Int) Max(b Int) Int { return max(a, b) }

// Min is the smaller of a and b.
func (a Int) Min(b Int) Int { return min(a, b) }

// CeilDiv divides a number that is not negative, and rounds up.
func CeilDiv[T Integer[T]](a, b T) T { return a.Plus(b.Minus(b.Constant(1))).Over(b) }
