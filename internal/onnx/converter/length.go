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

// elements stands in an [Axis] for the values that the input holds.
const elements = -1

// length is an integer, as a rule the length of an axis. It is fixed, or free: computed when the model runs.
type length struct {
	n     int // at the shapes that the graph was built with
	free  bool
	value *model.Value // a free one's, an int64 vector of one element
	from  []*length    // what it follows
	root  *Axis        // or the axis that it is
}

func fixed(n int) *length { return &length{n: n} }

func allFixed(shape ir.Shape) []*length {
	lengths := make([]*length, len(shape))
	for i, n := range shape {
		lengths[i] = fixed(n)
	}
	return lengths
}

// following is a length that is free if any of the others is. It has no value yet.
func following(n int, from ...*length) *length {
	return &length{n: n, free: anyFree(from...), from: from}
}

func anyFree(lengths ...*length) bool {
	return slices.ContainsFunc(lengths, func(l *length) bool { return l.free })
}

// is reports whether l is fixed at n.
func (l *length) is(n int) bool { return !l.free && l.n == n }

// same reports whether two lengths are equal whatever is fed.
func (l *length) same(other *length) bool { return l == other || !other.free && l.is(other.n) }

func (l *length) vector() *model.Value {
	if l.free {
		return l.value
	}
	return model.Ints(l.n)
}

func (l *length) as(dtype ir.DType) *model.Value {
	if l.free {
		return l.value.Cast(dtype)
	}
	return model.Scalar(dtype, float64(l.n))
}

func (l *length) combine(op string, other *length, n int) *length {
	result := following(n, l, other)
	result.value = l.vector().Do(op, other.vector())
	return result
}

func (l *length) plus(other *length) *length {
	if other.is(0) {
		return l
	}
	return l.combine("Add", other, l.n+other.n)
}

func (l *length) shifted(by int) *length      { return l.plus(fixed(by)) }
func (l *length) minus(other *length) *length { return l.combine("Sub", other, l.n-other.n) }
func (l *length) times(other *length) *length { return l.combine("Mul", other, l.n*other.n) }
func (l *length) atLeast(n int) *length       { return l.combine("Max", fixed(n), max(l.n, n)) }
func (l *length) atMost(other *length) *length {
	return l.combine("Min", other, min(l.n, other.n))
}

// over divides a length that is not negative, rounding down.
func (l *length) over(other *length) *length { return l.combine("Div", other, l.n/other.n) }

// parts divides a length that is not negative, rounding up.
func (l *length) parts(size int) *length { return l.shifted(size - 1).over(fixed(size)) }

// count is the int64 vector from 0 up to l.
func (l *length) count() *model.Value {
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

// numbers has -1 for each length that is free.
func numbers(lengths []*length) []int {
	shape := make([]int, len(lengths))
	for i, l := range lengths {
		if shape[i] = l.n; l.free {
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
