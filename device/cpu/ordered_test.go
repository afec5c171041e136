package cpu

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
)

func TestTopKIsTheStartOfAStableSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length, cols := oneOf(t, 1, 5, 300), between(t, 1, 2)
		p, k := ir.TopK{Smallest: between(t, 0, 1) == 1}, between(t, 1, length)
		dtype, values := rapid.SampledFrom([]ir.DType{ir.Float32, ir.Float64, ir.Int64}).Draw(t, "type"), noise(t, length, cols).data
		for i, v := range values {
			values[i] = []float64{v, math.Round(4 * v)}[i%2]
			if dtype.IsFloat() && i%7 == 3 {
				values[i] = []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)}[i%4]
			}
		}
		x := ir.TensorOf(ir.Type{DType: dtype, Shape: ir.Shape{length, cols}}, values...)
		got, err := Evaluate(p, ir.Type{DType: ir.Int64, Shape: ir.Shape{k, cols}}, x)
		require.NoError(t, err)

		values = x.Values()
		want := make([]float64, k*cols)
		for col := range cols {
			rows := make([]int, length)
			for row := range rows {
				rows[row] = row
			}
			// cmp.Compare puts NaN first, so on negated values it gives the falling order with NaN largest.
			slices.SortStableFunc(rows, func(a, b int) int {
				if p.Smallest {
					a, b = b, a
				}
				return cmp.Compare(-values[a*cols+col], -values[b*cols+col])
			})
			for i, row := range rows[:k] {
				want[i*cols+col] = float64(row)
			}
		}
		require.Equal(t, want, got.Values())
	})
}

func TestSelectingByAVector(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := noise(t, oneOf(t, 1, 3, 40), oneOf(t, 1, 9, 70), oneOf(t, 1, 1, 2, 40))
		length := whole.shape[1]
		var index []float64
		for range between(t, 1, 4) { // The index is made of rising runs, or is one falling run.
			for place := between(t, 0, length-1); place < length; place++ {
				index = append(index, float64(place))
			}
		}
		if between(t, 0, 2) == 0 {
			index = index[:0]
			for place := range length {
				index = append(index, float64(length-1-place))
			}
		}
		seed := noise(t, whole.shape.With(1, len(index))...)
		picked, sums := zeros(seed.shape...), zeros(whole.shape...)
		picked.each(func(i []int, v *float64) {
			*v = *whole.cell(i[0], int(index[i[1]]), i[2])
			*sums.cell(i[0], int(index[i[1]]), i[2]) += *seed.cell(i...)
		})
		places := ir.TensorOf(ir.Type{DType: ir.Int64, Shape: ir.Shape{1, len(index), 1}}, index...)
		check := func(want array, p ir.Gather, x array) {
			testkit.WithThreads(oneOf(t, 1, 7), func() {
				got, err := Evaluate(p, ir.Type{Shape: want.shape}, ir.TensorOf(ir.Type{Shape: x.shape}, x.data...), places)
				require.NoError(t, err)
				testkit.Close(t, want.data, got.Values(), 1e-6)
			})
		}
		check(picked, ir.Gather{Axis: 1}, whole)
		check(sums, ir.Gather{Axis: 1, Scatter: true}, seed)
	})
}
