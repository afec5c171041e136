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
				y, x := at/own.W%own.H, at%own.W // The switch moves these to a's pixel.
				weight := 1 / T(r.image.C)
				switch r.Find {
				case ir.CorrelationCost:
					y, x = y+r.Margin, x+r.Margin
				case ir.CorrelationB:
					y, x = y-down, x-across
					weight = -weight
				}
				p, q := orZeros(2, y, x), orZeros(3, y+down, x+across)
				if r.Find == ir.CorrelationCost {
					out[shift] = weight * signedSum(p, q, orZeros(0, y, x), orZeros(1, y+down, x+across))
				} else if cost := pixel(0, r.cost, y-r.Margin, x-r.Margin); cost != nil {
					for i := range out {
						out[i] += timesSign(weight*cost[shift], p[i]-q[i])
					}
				}
			}
		}
	})
}

// signedSum adds in float64, so that many channels lose nothing.
func signedSum[T simd.Float](p, q, a, b []T) T {
	sum := 0.0
	for i := range p {
		sum += float64(timesSign(a[i]-b[i], p[i]-q[i]))
	}
	return T(sum)
}

// timesSign multiplies x by the sign of a difference. At a tie it gives zero, even if x is not finite.
func timesSign[T simd.Float](x, difference T) T {
	if difference == 0 {
		return 0
	}
	return x * simd.Signum(difference)
}
