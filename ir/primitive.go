package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Primitive is one computation that a device can be asked to run. It holds no
// shapes: those are the types of its operands and of its result.
type Primitive interface {
	Name() string
	// Check returns an error unless operands of these types can give that result.
	Check(operands []Type, result Type) error
	// Traits says what passes and plans may assume about the primitive.
	Traits() Traits
	// Flops counts the arithmetic in the definition. A multiply-add counts as two.
	Flops(operands []Type, result Type) float64
}

// Traits is what passes and plans need to know about a primitive.
type Traits struct {
	Kind Kind
	// Elementwise says that each element of the result needs only the same element of each operand,
	// after broadcasting. Such a primitive can join a fused loop, and can overwrite an operand.
	Elementwise bool
	// CanFail says that the kernel refuses some values, such as an index that is out of range.
	CanFail bool
	// CanFailOnIntegers says the same of integer operands only.
	CanFailOnIntegers bool
	// PrefersChannelsLast says that the primitive is in NCHW, and that its form from [InChannelsLast] is faster.
	PrefersChannelsLast bool
}

// Kind says where a primitive's result comes from. Zero is no kind, so [Program.Verify] refuses empty traits.
type Kind uint8

// The kinds of primitives.
const (
	Computed  Kind = iota + 1 // a kernel writes the result
	Bound                     // the result is given from outside the program
	Aliased                   // the result is its first operand's memory
	Extracted                 // the kernel of its operand writes it too
	Assembled                 // the kernels of its operands each write a part of it
)

// Linear is a primitive that is linear in some of its operands.
type Linear interface {
	Primitive
	// Adjoint returns the transposed map of operand i, and the positions of
	// the operands that it takes, with the result's gradient standing at i.
	Adjoint(i int) (Primitive, []int)
}

// gradientOnly is the operand list of an adjoint that takes the gradient alone.
var gradientOnly = []int{0}

// IsElementwise is short for p.Traits().Elementwise.
func IsElementwise(p Primitive) bool { return p != nil && p.Traits().Elementwise }

// perElement is the cost of a primitive that does one operation for each element of a tensor.
func perElement(t Type) float64 { return float64(t.Shape.Size()) }

// require returns an error with the message unless the condition holds.
func require(condition bool, message string) error {
	if condition {
		return nil
	}
	return errors.New(message)
}

// checkArity checks the number of operands.
func checkArity(operands []Type, want int) error {
	if len(operands) != want {
		return fmt.Errorf("it takes %d operands, not %d", want, len(operands))
	}
	return nil
}

// checkAlike checks that there are that many operands, and that all have the result's element type.
func checkAlike(operands []Type, want int, result Type) error {
	if slices.ContainsFunc(operands, func(t Type) bool { return t.DType != result.DType }) {
		return errors.New("the element types differ")
	}
	return checkArity(operands, want)
}

// checkElementwise checks that many operands of the result's element type, which broadcast to its shape.
func checkElementwise(operands []Type, want int, result Type) error {
	for _, t := range operands {
		if !Broadcasts(t.Shape, result.Shape) {
			return fmt.Errorf("shape %v does not broadcast to %v", t.Shape, result.Shape)
		}
	}
	return checkAlike(operands, want, result)
}

// checkShape checks that a tensor, which errors call by the name, has a shape.
func checkShape(name string, got, want Shape) error {
	if !slices.Equal(got, want) {
		return fmt.Errorf("%s must have shape %v, not %v", name, want, got)
	}
	return nil
}

// checkAxis checks that a shape has the axis.
func checkAxis(axis int, s Shape) error {
	if axis < 0 || axis >= len(s) {
		return fmt.Errorf("shape %v has no axis %d", s, axis)
	}
	return nil
}

// checkImages checks that there are that many operands, and that they and the result have four axes.
func checkImages(operands []Type, want int, result Type) error {
	if len(result.Shape) != 4 || slices.ContainsFunc(operands, func(t Type) bool { return len(t.Shape) != 4 }) {
		return errors.New("its tensors must have 4 axes")
	}
	return checkArity(operands, want)
}

// Broadcasts reports whether repeating a tensor of shape from can give shape to.
func Broadcasts(from, to Shape) bool {
	return len(from) <= len(to) &&
		slices.EqualFunc(from, to[len(to)-len(from):], func(f, t int) bool { return f == t || f == 1 })
}
