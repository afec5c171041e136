package simd

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
)

func TestMagnitudesMatchTheirDefinitions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, n := between(t, 1, MaskRows), between(t, 1, 150)
		a := Rows(spiked(t, rows*(n+1)-1, math.Copysign(0, -1), -math.SmallestNonzeroFloat32), n+1)
		byRow, byColumn := make([]float32, rows), slices.Repeat([]float32{1}, n+guard)
		masks, finite := make([]int32, n+guard), true
		for i := range rows {
			for j, x := range a.At(i, 0).Data[:n] {
				byRow[i], byColumn[j] = max(byRow[i], x, -x), max(byColumn[j], x, -x)
				finite = finite && math.Abs(float64(x)) <= math.MaxFloat32
				if x != 0 {
					masks[j] |= 1 << (rows - 1 - i)
				}
			}
		}
		EachPath(func(name string) {
			largest := make([]float32, rows)
			MaxAbs(Rows(largest, 1), a, rows, n)
			testkit.Close(t, byRow, largest, 0, name)
			require.Equal(t, finite, AllFinite(new(team.Scratch), a, rows, n), name)

			largest = slices.Repeat([]float32{1}, n+guard)
			nonzero := slices.Concat(slices.Repeat([]int32{-1}, n), make([]int32, guard))
			ScanColumns(largest[:n], nonzero, a, rows)
			testkit.Close(t, byColumn, largest, 0, name)
			require.Equal(t, masks, nonzero, name)
		})
	})
}

func TestIntersectMatchesItsDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, n := between(t, 1, 5), between(t, 1, 90)
		a := Rows(ir.Reinterpret[int32](spiked(t, rows*n)), n)
		column := Rows(rapid.SliceOfN(rapid.SampledFrom([]int32{0, 1, -1, 1 << 9, math.MinInt32}), 2*rows, 2*rows).Draw(t, "column"), 2)
		want := make([]int32, n+guard)
		for i, mask := range a.Data {
			want[i%n] |= mask & column.Data[i/n*2]
		}
		EachPath(func(name string) {
			got := slices.Concat(slices.Repeat([]int32{-1}, n), make([]int32, guard))
			Intersect(new(team.Scratch), got[:n], column, a, rows)
			require.Equal(t, want, got, name)
		})
	})
}
