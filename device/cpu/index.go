package cpu

import (
	"fmt"
	"math"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

func gather[T simd.Float](p ir.Gather, s signature) kernel {
	whole, picked := s.in[0].Shape, s.out.Shape
	if p.Scatter {
		whole, picked = picked, whole
	}
	strides := [][]int{picked.Strides(), whole.Strides(), broadcastStrides(s.in[1].Shape, len(picked))}
	along := loop{picked[p.Axis], offsets{strides[0][p.Axis], strides[1][p.Axis], strides[2][p.Axis]}}
	// Lines across the axis share no element, so tasks take whole ones, and a scatter's sums have one order.
	n := newNest(loops(picked.With(p.Axis, 1), strides...))
	return func(c *call) {
		dst, src, index := result[T](c), operand[T](c, 0), operand[int64](c, 1)
		if p.Scatter {
			clearBytes(c, c.out)
		}
		n.each(c.Team, team.Grain/8, func(_ *team.Scratch, at offsets, rows, cols int) {
			for row := range rows {
				for i := range along.count {
					small, large := at[0]+row*n.rows.strides[0]+i*along.strides[0], at[1]+row*n.rows.strides[1]
					places := index[at[2]+row*n.rows.strides[2]+i*along.strides[2]:]
					for col := range cols {
						place := places[col*n.cols.strides[2]]
						if place < 0 || place >= int64(whole[p.Axis]) {
							panic(fmt.Errorf("index %d is out of range for length %d", place, whole[p.Axis]))
						}
						if cell := large + int(place)*along.strides[1] + col; p.Scatter {
							dst[cell] += src[small+col]
						} else {
							dst[small+col] = src[cell]
						}
					}
				}
			}
		})
	}
}

func argMax[T simd.Float](p ir.ArgMax, s signature) kernel {
	length, inner := s.in[0].Shape[p.Axis], s.in[0].Shape[p.Axis+1:].Size()
	return func(c *call) {
		c.Range(s.out.Shape.Size(), length, func(_ *team.Scratch, lo, hi int) {
			x, places := operand[T](c, 0), result[int32](c)
			for i, start, col := lo, lo/inner*length*inner, lo%inner; i < hi; i++ {
				best, most := 0, x[start+col]
				for j := 1; j < length && !math.IsNaN(float64(most)); j++ {
					value := x[start+col+j*inner]
					if loses := value <= most; !loses {
						best = j
					}
					most = max(most, value)
				}
				if places[i], col = int32(best), col+1; col == inner {
					start, col = start+length*inner, 0
				}
			}
		})
	}
}
