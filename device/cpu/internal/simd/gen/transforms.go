package main

import (
	"fmt"
	"math"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/eddy/eddy/device/cpu/internal/winograd"
)

// emitTransforms emits straight-line code for each of Winograd's matrices. The
// points come in pairs ±p, so pairs of rows or columns share their arithmetic.
func emitTransforms(s isa) []entry {
	var names []string
	for id, matrix := range winograd.Matrices {
		names = append(names, s.function(fmt.Sprint("transform", id),
			"dst, src *float32, lines, vectors, dstPoint, dstLine, srcPoint, srcLine int"))
		emitTransform(s, matrix)
		finish()
	}
	return []entry{{"transforms", list("transformKernel", names)}}
}

func emitTransform(s isa, matrix winograd.Matrix) {
	rows, paired := foldColumns(matrix)
	inputs := len(rows[0])
	even, odd, result := s.vec(inputs), s.vec(inputs+1), s.vec(inputs+2)
	factors := loadFactors(s, rows, inputs+3)
	dstPoints, srcPoints := newStrided(argument("dstPoint")), newStrided(argument("srcPoint"))
	dstLine, srcLine := parameter("dst"), parameter("src")
	repeat(argument("lines"), func() {
		dst, src := copied(dstLine), copied(srcLine)
		repeat(parameter("vectors"), func() {
			for col := range inputs {
				VMOVUPS(srcPoints.row(src, col), s.vec(col))
			}
			for _, col := range paired {
				VSUBPS(s.vec(col+1), s.vec(col), result)
				VADDPS(s.vec(col+1), s.vec(col), s.vec(col))
				VMOVAPS(result, s.vec(col+1))
			}
			for i := 0; i < len(rows); i++ {
				if i+1 == len(rows) || !mirrored(rows[i], rows[i+1]) {
					factors.combine(s, rows[i], result)
					VMOVUPS(result, dstPoints.row(dst, i))
					continue
				}
				same, opposite := butterfly(rows[i], rows[i+1])
				factors.combine(s, same, even)
				factors.combine(s, opposite, odd)
				VADDPS(odd, even, result)
				VMOVUPS(result, dstPoints.row(dst, i))
				i++
				VSUBPS(odd, even, result)
				VMOVUPS(result, dstPoints.row(dst, i))
			}
			ADDQ(U8(s.bytes()), dst)
			ADDQ(U8(s.bytes()), src)
		})
		ADDQ(argument("dstLine"), dstLine)
		ADDQ(argument("srcLine"), srcLine)
	})
}

// mirrored reports whether a and b differ in signs only, and in some but not all.
func mirrored(a, b []float64) bool {
	same, opposite := butterfly(a, b)
	nonzero := func(v float64) bool { return v != 0 }
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x) == math.Abs(y) }) &&
		slices.ContainsFunc(same, nonzero) && slices.ContainsFunc(opposite, nonzero)
}

// butterfly returns half the sum and half the difference of a and b.
func butterfly(a, b []float64) (same, opposite []float64) {
	for i := range a {
		same, opposite = append(same, (a[i]+b[i])/2), append(opposite, (a[i]-b[i])/2)
	}
	return same, opposite
}

// foldColumns rewrites m to act on the sum and the difference of each pair of
// inputs whose columns are mirrored, and lists the first of each pair.
func foldColumns(m winograd.Matrix) (rows winograd.Matrix, paired []int) {
	columns := transposed(m)
	for col := 0; col+1 < len(columns); col++ {
		if mirrored(columns[col], columns[col+1]) {
			columns[col], columns[col+1] = butterfly(columns[col], columns[col+1])
			paired = append(paired, col)
			col++
		}
	}
	return transposed(columns), paired
}

func transposed(m winograd.Matrix) winograd.Matrix {
	t := make(winograd.Matrix, len(m[0]))
	for _, row := range m {
		for col, v := range row {
			t[col] = append(t[col], v)
		}
	}
	return t
}

// factors finds a coefficient's magnitude: in a register while those last, and else in memory.
type factors map[float64]Op

func loadFactors(s isa, m winograd.Matrix, register int) factors {
	f := factors{}
	for _, v := range slices.Concat(m...) {
		if v = math.Abs(v); v == 0 || v == 1 || f[v] != nil {
			continue
		}
		if f[v] = constant(v); register < s.registers {
			VMOVUPS(f[v], s.vec(register))
			f[v] = s.vec(register)
			register++
		}
	}
	return f
}

// combine sets dst to the sum of the inputs, each times its coefficient.
func (f factors) combine(s isa, coefficients []float64, dst Op) {
	first := slices.Index(coefficients, 1)
	if first >= 0 {
		VMOVAPS(s.vec(first), dst)
	} else if first = slices.IndexFunc(coefficients, func(v float64) bool { return v > 0 }); first >= 0 {
		VMULPS(f[coefficients[first]], s.vec(first), dst)
	} else {
		s.zero(dst)
	}
	for col, v := range coefficients {
		switch {
		case col == first || v == 0:
		case v == 1:
			VADDPS(s.vec(col), dst, dst)
		case v == -1:
			VSUBPS(s.vec(col), dst, dst)
		case v > 0:
			VFMADD231PS(f[v], s.vec(col), dst)
		default:
			VFNMADD231PS(f[-v], s.vec(col), dst)
		}
	}
}
