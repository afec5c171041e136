package geometry

import "slices"

// In these rules a shape is a list of any kind of length. The axes have been checked, and may count from the end.

// IsListed reports whether an axis of a shape of that rank is among the listed ones.
func IsListed(axes []int, axis, rank int) bool {
	return slices.Contains(axes, axis) || slices.Contains(axes, axis-rank)
}

// Split separates the lengths of the listed axes from the others.
func Split[S ~[]T, T any](shape S, axes []int) (listed, others S) {
	others = S{}
	for axis, length := range shape {
		if IsListed(axes, axis, len(shape)) {
			listed = append(listed, length)
		} else {
			others = append(others, length)
		}
	}
	return listed, others
}

// Insert returns the shape with a length at each of the listed axes of the result.
func Insert[S ~[]T, T any](shape S, axes []int, length T) S {
	rank := len(shape) + len(axes)
	shape = slices.Clone(shape)
	for axis := range rank {
		if IsListed(axes, axis, rank) {
			shape = slices.Insert(shape, axis, length)
		}
	}
	return shape
}

// Replace returns the shape with new lengths on the listed axes.
func Replace[S ~[]T, T any](shape S, axes []int, length func(axis int) T) S {
	shape = slices.Clone(shape)
	for axis := range shape {
		if IsListed(axes, axis, len(shape)) {
			shape[axis] = length(axis)
		}
	}
	return shape
}

// Broadcast aligns two shapes at their last axes, as NumPy does. A length for which isOne
// holds gives way to the other, and join gives the result where neither does.
func Broadcast[S ~[]T, T any](a, b S, isOne func(T) bool, join func(a, b T) T) S {
	if len(a) < len(b) {
		a, b = b, a
	}
	shape := append(S{}, a...)
	aligned := shape[len(a)-len(b):]
	for axis, length := range b {
		if isOne(aligned[axis]) {
			aligned[axis] = length
		} else if !isOne(length) {
			aligned[axis] = join(aligned[axis], length)
		}
	}
	return shape
}

// Matrices divides a factor of a matrix product into its leading axes and its matrices, after any transposition.
func Matrices[S ~[]T, T any](shape S, transposed bool) (batch S, rows, cols T) {
	split := len(shape) - 2
	if transposed {
		return shape[:split], shape[split+1], shape[split]
	}
	return shape[:split], shape[split], shape[split+1]
}
