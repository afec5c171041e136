package ir

import "slices"

// WithoutEmpty says how to compute a primitive so that no kernel sees a tensor of no elements. It returns the
// operands to keep, or reports that the result is all zeros, as an empty one or a sum of nothing is.
// Shape rules refuse what has no value without elements, such as a maximum. A [Host] function sees all its tensors.
func WithoutEmpty[T any](p Primitive, result Type, operands []T, typeOf func(T) Type) (kept []T, isZeros bool) {
	isEmpty := func(operand T) bool { return typeOf(operand).Shape.IsEmpty() }
	if _, isHost := p.(Host); isHost || p.Traits().Kind == Bound {
		return operands, false
	}
	if result.Shape.IsEmpty() {
		return nil, true
	}
	if !slices.ContainsFunc(operands, isEmpty) {
		return operands, false
	}
	switch p.(type) {
	case Concat, After:
		return slices.DeleteFunc(slices.Clone(operands), isEmpty), false
	}
	return nil, true
}
