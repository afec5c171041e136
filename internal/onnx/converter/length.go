package converter

import (
	"slices"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
)

// Axis is an axis of a model's input.
type Axis struct {
	Input string
	Axis  int
}

// elements takes the place of an [Axis]'s number where the input's values are meant, and not one of its lengths.
const elements = -1

// length is a symbolic integer, usually the length of an axis. A fixed one is a constant
// of the model, and a free one is computed when the model runs. It is a geometry.Integer.
type length struct {
	n     int // its value at the shapes that the graph was built with
	free  bool
	value *model.Value // what computes a free one: an int64 vector of one element
	from  []*length    // the lengths that it depends on
	root  *Axis        // the input's axis, if it is the length of one
}

func fixed(n int) *length { return &length{n: n} }

func allFixed(shape ir.Shape) []*length {
	lengths := make([]*length, len(shape))
	for i, n := range shape {
		lengths[i] = fixed(n)
	}
	return lengths
}

// dependent is a length that is free if any of the others is. It has no value yet.
func dependent(n int, from ...*length) *length {
	return &length{n: n, free: anyFree(from...), from: from}
}

func anyFree(lengths ...*length) bool {
	return slices.ContainsFunc(lengths, func(l *length) bool { return l.free })
}

// is reports whether l is fixed at n.
func (l *length) is(n int) bool { return !l.free && l.n == n }

// same reports whether two lengths are equal whatever is fed.
func (l *length) same(other *length) bool { return l == other || !other.free && l.is(other.n) }

// vector is l as an int64 vector of one element.
func (l *length) vector() *model.Value {
	if l.free {
		return l.value
	}
	return model.Ints(l.n)
}

// as is l with another element type.
func (l *length) as(dtype ir.DType) *model.Value {
	if l.free {
		return l.value.Cast(dtype)
	}
	return model.Scalar(dtype, float64(l.n))
}

// combine applies an ONNX operator to two lengths. n is its result at the built shapes.
func (l *length) combine(operator string, other *length, n int) *length {
	result := dependent(n, l, other)
	result.value = l.vector().Do(operator, other.vector())
	return result
}

func (l *length) Plus(other *length) *length {
	if other.is(0) {
		return l
	}
	return l.combine("Add", other, l.n+other.n)
}

// Times keeps a length itself through a factor of 1, so that it can still be told to be the same length.
func (l *length) Times(other *length) *length {
	switch {
	case other.is(1):
		return l
	case l.is(1):
		return other
	}
	return l.combine("Mul", other, l.n*other.n)
}

func (*length) Constant(n int) *length        { return fixed(n) }
func (l *length) shifted(by int) *length      { return l.Plus(fixed(by)) }
func (l *length) Minus(other *length) *length { return l.combine("Sub", other, l.n-other.n) }
func (l *length) Over(other *length) *length  { return l.combine("Div", other, l.n/other.n) }
func (l *length) Max(other *length) *length   { return l.combine("Max", other, max(l.n, other.n)) }
func (l *length) Min(other *length) *length   { return l.combine("Min", other, min(l.n, other.n)) }

func product(lengths []*length) *length {
	result := fixed(1)
	for _, l := range lengths {
		result = result.Times(l)
	}
	return result
}

// indices is the int64 vector from 0 up to l.
func (l *length) indices() *model.Value {
	if l.free {
		return model.Scalar(ir.Int64, 0).Do("Range", l.value.Do("Squeeze", model.Ints(0)), model.Scalar(ir.Int64, 1))
	}
	return model.Ints(upTo(l.n)...)
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// numbers lists the lengths, with -1 for each that is free.
func numbers(lengths []*length) []int {
	shape := make([]int, len(lengths))
	for i, l := range lengths {
		shape[i] = l.n
		if l.free {
			shape[i] = -1
		}
	}
	return shape
}

// vector is the lengths as one int64 vector.
func vector(lengths ...*length) *model.Value {
	if !anyFree(lengths...) {
		return model.Ints(numbers(lengths)...)
	}
	parts := make([]*model.Value, len(lengths))
	for i, l := range lengths {
		parts[i] = l.vector()
	}
	return model.Concat(0, parts...)
}
