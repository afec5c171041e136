package ir

import (
	"fmt"
	"slices"
)

// DType is the type of a tensor's elements.
type DType uint8

// The element types.
const (
	Float32 DType = iota
	Float64
	Int32
	Int64
	Uint8
	Bool // one byte, which is 0 or 1
)

func (d DType) String() string {
	return [...]string{"float32", "float64", "int32", "int64", "uint8", "bool"}[d]
}

// Size is the length of one element in bytes.
func (d DType) Size() int { return [...]int{4, 8, 4, 8, 1, 1}[d] }

// IsFloat reports whether d is a floating-point type, and so has gradients.
func (d DType) IsFloat() bool { return d == Float32 || d == Float64 }

// Limits on a tensor's size. Within them no index arithmetic overflows.
const (
	MaxRank     = 64
	MaxLength   = 1<<31 - 1
	MaxElements = 1 << 40
)

// Shape lists the length of each axis of a dense, row-major tensor.
type Shape []int

// Size is the number of elements.
func (s Shape) Size() int {
	size := 1
	for _, n := range s {
		size *= n
	}
	return size
}

// IsEmpty reports whether an axis has length 0, so that there are no elements.
func (s Shape) IsEmpty() bool { return slices.Contains(s, 0) }

// Check returns an error if a length is negative or the shape is over the limits.
func (s Shape) Check() error {
	if len(s) > MaxRank {
		return fmt.Errorf("%d axes are too many: the limit is %d", len(s), MaxRank)
	}
	size := 1
	for _, n := range s {
		if n < 0 {
			return fmt.Errorf("shape %v has a negative length", s)
		}
		n = max(n, 1) // The other axes of an empty shape have the same limits, so that its strides do not overflow.
		if n > MaxLength || size > MaxElements/n {
			return fmt.Errorf("shape %v is too large: the limits are 2^31-1 an axis and 2^40 in all", s)
		}
		size *= n
	}
	return nil
}

// Strides gives the distance in elements between neighbours along each axis.
func (s Shape) Strides() []int {
	strides, step := make([]int, len(s)), 1
	for axis, n := range slices.Backward(s) {
		strides[axis] = step
		step *= n
	}
	return strides
}

// With returns a copy of s in which one axis has another length.
func (s Shape) With(axis, length int) Shape {
	s = slices.Clone(s)
	s[axis] = length
	return s
}

// Raised returns s with leading axes of length 1, as many as bring it to the rank.
func (s Shape) Raised(rank int) Shape {
	return append(slices.Repeat(Shape{1}, rank-len(s)), s...)
}

// Permute returns the list whose element i is list[order[i]].
func Permute[S ~[]T, T any](list S, order []int) S {
	permuted := make(S, len(order))
	for i, from := range order {
		permuted[i] = list[from]
	}
	return permuted
}

// Type is a tensor's element type and shape.
type Type struct {
	DType DType
	Shape Shape
}

// Bytes is the length of the tensor's data.
func (t Type) Bytes() int { return t.Shape.Size() * t.DType.Size() }

// Equal reports whether the element types and the shapes are the same.
func (t Type) Equal(u Type) bool { return t.DType == u.DType && slices.Equal(t.Shape, u.Shape) }

// Shaped returns the type with t's elements and another shape.
func (t Type) Shaped(shape Shape) Type { return Type{t.DType, shape} }

func (t Type) String() string { return fmt.Sprintf("%v%v", t.DType, []int(t.Shape)) }
