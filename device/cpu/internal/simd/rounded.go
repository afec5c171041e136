package simd

import (
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// CanRound reports whether [Multiply] may be asked to round T.
func CanRound[T Float]() bool { return assembly[T]() != nil && active.paired != nil }

// WorthRounding is the length of each side from which a product gains more by bfloat16 than rounding its factors costs.
const WorthRounding = 32

// gemmRounded is [Gemm] with a and b in bfloat16.
func gemmRounded[T Float](s *team.Scratch, c, a, b Matrix[T], m, n, k int, accumulate bool, next []T) {
	s.Scope(func() {
		left, right := paired(s, a, b, m, n, k)
		p := newProduct(active.paired, c, left, right, m, n, (k+1)/2)
		p.block(0, 0, 0, m, n, (k+1)/2, accumulate, ir.Reinterpret[float32](next))
	})
}

// paired packs term i and term i + k/2 into one lane, so that the kernel takes both in one step.
func paired[T Float](s *team.Scratch, a, b Matrix[T], m, n, k int) (left, right Matrix[T]) {
	half, whole := (k+1)/2, k/2
	second := min(half, k-1) // where the high halves start, if there are any
	zeros := Scalar(ir.Reinterpret[T](zero))
	pair := func(dst, low, high Matrix[T], rows, n int) {
		if rows > 0 && n > 0 {
			runMap(active.paired, 0, &dst, &low, &high, rows, n, 0)
		}
	}
	take := func(rows, cols int) Matrix[T] { return Rows(team.Take[T](s, rows*Pitch(cols)), Pitch(cols)) }
	pairRows := func(src Matrix[T], n int) Matrix[T] {
		dst := take(half, n)
		pair(dst, src, src.At(second, 0), whole, n)
		pair(dst.At(half-1, 0), src.At(half-1, 0), zeros, half-whole, n)
		return dst
	}
	if a.Col != 1 {
		return pairRows(a.Transposed(), m).Transposed(), pairRows(b, n)
	}
	left = take(m, half)
	pair(left, a, a.At(0, second), m, whole)
	pair(left.At(0, half-1), a.At(0, half-1), zeros, m, half-whole)
	return left, pairRows(b, n)
}
