package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
)

// multiply sets one block y (m × n) to a (m × k) times b. The rows or the columns of each factor are contiguous.
func multiply[T simd.Float](s *team.Scratch, y, a, b simd.Matrix[T], m, n, k int, rounded bool) {
	simd.SumPairwise(s, y, m, n, k, simd.LongestSum, func(y simd.Matrix[T], lo, hi int) {
		multiplyPacked(s, y, a.At(0, lo), b.At(lo, 0), m, n, hi-lo, rounded)
	})
}

// multiplyPacked is multiply for a short sum. It packs what the kernel would otherwise read at long strides.
func multiplyPacked[T simd.Float](s *team.Scratch, y, a, b simd.Matrix[T], m, n, k int, rounded bool) {
	take := func(rows, cols int) simd.Matrix[T] {
		return simd.Rows(team.Take[T](s, rows*simd.Pitch(cols)), simd.Pitch(cols))
	}
	depth := min(k, blockDepth)
	sums, packedA, packedB := take(m, n), take(depth, m), take(depth, n)
	for at := 0; at < k; at += depth {
		left, right, depth := a.At(0, at), b.At(at, 0), min(depth, k-at)
		if left.Col != 1 && !rounded {
			simd.Copy(packedA, left.Transposed(), depth, m)
			left = packedA.Transposed()
		}
		switch {
		case right.Col != 1:
			simd.Transpose(packedB, right.Transposed(), n, depth)
			right = packedB
		case m > simd.GemmRows && !rounded || n != simd.Padded[T](n):
			simd.Copy(packedB, right, depth, n)
			right = packedB
		}
		simd.Multiply(s, rounded, sums, left, right, m, simd.Padded[T](n), depth, at > 0, nil)
	}
	simd.Copy(y, sums, m, n)
}
