package cpu

import (
	"math"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

func quantize[T simd.Float](p ir.Quantize, s signature) kernel {
	step := T(p.Step(s.out.DType))
	return func(c *call) {
		c.Range(s.out.Shape.Size(), 4, func(_ *team.Scratch, lo, hi int) {
			dst := result[T](c)[lo:hi]
			for i, x := range operand[T](c, 0)[lo:hi] {
				dst[i] = step * T(math.RoundToEven(float64(min(max(x/step, -ir.Int8Steps), ir.Int8Steps))))
			}
		})
	}
}
