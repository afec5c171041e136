package simd

import (
	"math"

	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// MaxAbs sets each element of the column dst to the largest magnitude in that row of a, or to NaN if the row has one.
// Rows have n contiguous elements.
func MaxAbs[T Float](dst, a Matrix[T], rows, n int) {
	if fast := assembly[T](); fast != nil {
		fast.maxAbs(dst.pointer(rows, 1), a.pointer(rows, n), nil, rows, n, 4*dst.Row, 4*a.Row, 0)
		return
	}
	for i := range rows {
		var largest uint64
		for _, x := range a.Data[i*a.Row:][:n] {
			largest = max(largest, magnitudeBits(x))
		}
		dst.Data[i*dst.Row] = T(math.Float64frombits(largest))
	}
}

// magnitudeBits returns the bits of |x| as a float64. They are in the order of the magnitudes, with NaN last.
func magnitudeBits[T Float](x T) uint64 { return math.Float64bits(float64(x)) &^ (1 << 63) }

// IsFinite reports whether x is neither infinite nor NaN.
func IsFinite[T Float](x T) bool { return x*0 == 0 }

// AllFinite reports whether all of rows × n elements are finite. Rows are contiguous.
func AllFinite[T Float](s *team.Scratch, a Matrix[T], rows, n int) (finite bool) {
	s.Scope(func() {
		largest := Rows(team.Take[T](s, rows), 1)
		MaxAbs(largest, a, rows, n)
		MaxAbs(largest, largest, 1, rows)
		finite = IsFinite(largest.Data[0])
	})
	return finite
}

// MaskRows is the most rows that one call of [ScanColumns] takes.
const MaskRows = 32

// ScanColumns raises each element of largest to the largest magnitude in that column of a, with NaN above all.
// It sets each element of nonzero to a mask of the column's elements that are not zero, whose bit 0 is the last row's.
// Rows are contiguous.
func ScanColumns[T Float](largest []T, nonzero []int32, a Matrix[T], rows int) {
	n := len(largest)
	nonzero = nonzero[:n]
	if fast := assembly[T](); fast != nil {
		fast.scanColumns(first(largest), first(nonzero), a.pointer(rows, n), rows, n, 4*a.Row)
		return
	}
	clear(nonzero)
	for i := range rows {
		for j, x := range a.Data[i*a.Row:][:n] {
			bits := magnitudeBits(x)
			largest[j] = T(math.Float64frombits(max(magnitudeBits(largest[j]), bits)))
			nonzero[j] = nonzero[j]<<1 | int32(min(bits, 1))
		}
	}
}

// Intersect compares one column of masks with every column of a, over that many rows. It sets each element of dst to
// the Or, over the rows, of the column's mask And a's mask. That is zero if the two columns have no bit in common.
// The rows of a are contiguous.
func Intersect(s *team.Scratch, dst []int32, column, a Matrix[int32], rows int) {
	s.Scope(func() {
		index, masks := team.Take[int32](s, rows)[:0], team.Take[int32](s, rows)[:0]
		for i := range rows {
			if mask := column.Data[i*column.Row]; mask != 0 {
				index = append(index, int32(i))
				masks = append(masks, mask)
			}
		}
		if fast := assembly[float32](); fast != nil {
			floats := ir.Reinterpret[float32, int32]
			table := Taps[float32]{rows, []int32{0, int32(len(index))}, index, floats(masks)}
			table.run(fast.intersect, Rows(floats(dst), 0), Rows(floats(a.Data), a.Row), len(dst))
			return
		}
		clear(dst)
		for i, mask := range masks {
			for j, other := range a.Data[int(index[i])*a.Row:][:len(dst)] {
				dst[j] |= mask & other
			}
		}
	})
}
