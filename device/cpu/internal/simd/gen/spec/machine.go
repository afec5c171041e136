package spec

// Machine emits loops, address arithmetic and memory accesses in some instruction set.
// A register that the body of a loop takes is free again after the loop.
type Machine interface {
	// Width is the number of lanes in a vector.
	Width() int
	// Vectors is the number of vector registers that a kernel may take.
	Vectors() int
	// Function emits a kernel, and returns its full name. The parameters include n, the length of a row.
	Function(name, parameters string, body func()) string

	// Argument returns a parameter that is only read. It may stay on the stack, so it cannot be part of an [Address].
	Argument(name string) Scalar
	// Variable returns a new register that holds a copy of from.
	Variable(from Scalar) Scalar
	// Advance adds to a variable.
	Advance(variable, amount Scalar)
	// Sum returns a new variable that holds a + b, which are variables.
	Sum(a, b Scalar) Scalar
	// Row replaces the variable index with base + index*stride, and returns it.
	Row(base, index, stride Scalar) Scalar
	// LoadInt32 reads an int32 into a new variable.
	LoadInt32(from Address) Scalar
	// NextPair reads two ints into new variables, and advances the cursor past them.
	NextPair(cursor Scalar) (first, second Scalar)

	// Repeat runs body count times, which must be at least 1. It counts the variable down to zero.
	Repeat(count Scalar, body func())
	// Between counts from the int32 at bounds up to the int32 after it.
	Between(bounds Scalar, body func(i Scalar))
	// Columns covers a row with spans of unroll vectors and then with narrower ones, and advances the cursors past each.
	Columns(unroll int, cursors []Scalar, body func(Span))
	// Whole is a span of that many whole vectors.
	Whole(vectors int) Span

	// Broadcast returns a register that holds one float32 in every lane.
	Broadcast(from Address) Register
	// Factor is like Broadcast, and may be cheaper, but its register can only be the b of [AddProduct].
	Factor(from Address) Register
	// BroadcastInt returns a register that holds the low 32 bits of a variable in every lane.
	BroadcastInt(variable Scalar) Register
	// StoreFolded folds all the lanes of that many vectors with [Add], [Maximum], [Minimum] or [MaxInts], and stores the one result.
	StoreFolded(op Op, r Register, vectors int, to Scalar)
	// Scope runs body, and frees the registers that it takes.
	Scope(body func())
}

// Span emits work on a piece of a row: some whole vectors, or the partial vector at the row's end.
type Span interface {
	Lanes
	// Register returns a new register, with a vector for each of the span's.
	Register() Register
	// Load returns a new register that holds the span. Lanes past the row's end are zero, and are not read.
	Load(from Address) Register
	// Pad sets the lanes past the row's end.
	Pad(r Register, with Constant)
	// Store writes the span. It may overwrite the register.
	Store(r Register, to Address)
}

// Scalar is an integer or a pointer in the form that a [Machine] holds it. An amount to advance by may also be an int.
type Scalar any

// Address is the variable Base, plus Offset bytes, plus four times the variable Index if there is one.
type Address struct {
	Base, Index Scalar
	Offset      int
}

func at(base Scalar) Address { return Address{Base: base} }

// parameter returns a new variable that holds a parameter.
func parameter(m Machine, name string) Scalar { return m.Variable(m.Argument(name)) }

// unroll is the number of vectors in the widest span of most kernels.
const unroll = 4

// Kernels emits the kernels that are written once for all instruction sets.
func Kernels(m Machine) []Entry {
	return []Entry{
		{"folds", folds(m)},
		{"maxAbs", maxAbs(m)},
		{"scanColumns", scanColumns(m)},
		{"gather", gather(m)},
		{"scatter", scatter(m)},
		{"intersect", intersect(m)},
		{"addProducts", addProducts(m)},
		{"maxPool", maxPool(m)},
		{"argMaxPool", argMaxPool(m)},
		{"adam", adam(m)},
	}
}
