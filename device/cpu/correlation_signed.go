package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// signed computes all three roles of the correlation by absolute differences,
// which is no matrix product. Each pixel of the result gathers its displacements.
func (r correlator[T]) signed(c *call) {
	own := r.image
	if r.Find == ir.CorrelationCost {
		own = r.cost
	}
	zeros := make([]T, r.image.C)
	c.Range(own.N*own.H*own.W, r.cost.C*r.image.C, func(_ *team.Scratch, lo, hi int) {
		clear(result[T](c)[lo*own.C : hi*own.C])
		for at := lo; at < hi; at++ {
			n, out := at/own.W/own.H, result[T](c)[at*own.C:][:own.C]
			pixel := func(i int, im ir.Images, y, x int) []T {
				if y < 0 || y >= im.H || x < 0 || x >= im.W {
					return nil
				}
				return operand[T](c, i)[((n*im.H+y)*im.W+x)*im.C:][:im.C]
			}
			orZeros := func(i, y, x int) []T {
				if found := pixel(i, r.image, y, x); found != nil {
					return found
				}
				return zeros
			}
			for shift := range r.cost.C {
				down, across := (shift/r.side-r.Reach)*r.Stride, (shift%r.side-r.Reach)*r.Stride
				y, x, weight := at/own.W%own.H, at%own.W, 1/T(r.image.C) // (y, x) becomes a's pixel
				switch r.Find {
				case ir.CorrelationCost:
					y, x = y+r.Margin, x+r.Margin
				case ir.CorrelationB:
					y, x, weight = y-down, x-across, -weight
				}
				p, q := orZeros(2, y, x), orZeros(3, y+down, x+across)
				if r.Find == ir.CorrelationCost {
					out[shift] = weight * signedSum(p, q, orZeros(0, y, x), orZeros(1, y+down, x+across))
				} else if cost := pixel(0, r.cost, y-r.Margin, x-r.Margin); cost != nil {
					for i := range out {
						out[i] += weight * cost[shift] * simd.Signum(p[i]-q[i])
					}
				}
			}
		}
	})
}

func signedSum[T simd.Float](p, q, a, b []T) (sum T) {
	for i := range p {
		sum += simd.Signum(p[i]-q[i]) * (a[i] - b[i])
	}
	return sum
}
