package simd

import (
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
)

// LongestSum is the most products that are added one after another. The rounding error of such a sum grows with its
// length: in float32, it is at most about 1e-4 for these many equal terms, and 9% for ten million.
const LongestSum = 4096

// SumPairwise sets dst (rows × n) to a sum of many terms, with an error that grows only with the logarithm of their
// number. part sets its matrix to the sum of the terms from lo up to hi, of which there are at most longest.
// The part from 0 gets dst itself. The order of the additions depends on terms and longest alone.
func SumPairwise[T Float](s *team.Scratch, dst Matrix[T], rows, n, terms, longest int, part func(dst Matrix[T], lo, hi int)) {
	sumRange(s, dst, rows, n, 0, terms, longest, part)
}

func sumRange[T Float](s *team.Scratch, dst Matrix[T], rows, n, lo, hi, longest int, part func(dst Matrix[T], lo, hi int)) {
	s.Scope(func() {
		if hi-lo <= longest {
			part(dst, lo, hi)
			return
		}
		middle := lo + intmath.CeilDiv(hi-lo, longest)/2*longest
		sumRange(s, dst, rows, n, lo, middle, longest, part)
		rest := Rows(team.Take[T](s, rows*n), n)
		sumRange(s, rest, rows, n, middle, hi, longest, part)
		Map(Add, dst, dst, rest, rows, n, 0)
	})
}

// Multiply is [Gemm] for any k: it adds a long sum pairwise. If rounded, it takes a and b
// in bfloat16, and then the rows or the columns of a must be contiguous.
func Multiply[T Float](s *team.Scratch, rounded bool, c, a, b Matrix[T], m, n, k int, accumulate bool, next []T) {
	switch {
	case k > LongestSum:
		SumPairwise(s, c, m, n, k, LongestSum, func(c Matrix[T], lo, hi int) {
			Multiply(s, rounded, c, a.At(0, lo), b.At(lo, 0), m, n, hi-lo, accumulate && lo == 0, nil)
		})
	case rounded && k > 0:
		gemmRounded(s, c, a, b, m, n, k, accumulate, next)
	default:
		Gemm(c, a, b, m, n, k, accumulate, next)
	}
}
