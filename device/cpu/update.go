package cpu

import (
	"math"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// update wraps a kernel that changes its operands in place, and writes the 0 that is every update's result.
func update(k kernel) kernel {
	return func(c *call) {
		k(c)
		clear(c.out)
	}
}

// scalar reads operand i, a float64 scalar.
func scalar(c *call, i int) float64 { return operand[float64](c, i)[0] }

func sgd[T simd.Float](p ir.SGD) kernel {
	return update(func(c *call) {
		gradient := p.Changes() // The rate and the scale follow this operand.
		factors := simd.Scalar([]T{T(scalar(c, gradient+2)), T(p.Decay), T(p.Momentum), T(-scalar(c, gradient+1))})
		factor := func(i int) simd.Matrix[T] { return simd.Scalar(factors.Data[i:]) }
		scale, decay, momentum, descent := factor(0), factor(1), factor(2), factor(3)
		c.Range(len(operand[T](c, 0)), 2, func(s *team.Scratch, lo, hi int) {
			part := func(i int) simd.Matrix[T] { return simd.Rows(operand[T](c, i)[lo:], 0) }
			apply := func(f simd.Func, dst, a, b simd.Matrix[T]) { simd.Map(f, dst, a, b, 1, hi-lo, 0) }
			param, step := part(0), simd.Rows(team.Take[T](s, hi-lo), 0)
			apply(simd.Mul, step, part(gradient), scale)
			if p.Decay != 0 {
				apply(simd.MulAdd, step, param, decay)
			}
			if p.Momentum != 0 {
				velocity := part(1)
				apply(simd.Mul, velocity, velocity, momentum)
				apply(simd.Add, velocity, velocity, step)
				if p.Nesterov {
					apply(simd.MulAdd, step, velocity, momentum)
				} else {
					step = velocity
				}
			}
			apply(simd.MulAdd, param, step, descent)
		})
	})
}

func adam[T simd.Float](p ir.Adam) kernel {
	return update(func(c *call) {
		rate, step := scalar(c, 4), scalar(c, 6)+1
		// The variance's bias correction is folded into the rate and epsilon, so no element needs it.
		correction := math.Sqrt(1 - math.Pow(p.Beta2, step))
		f := simd.AdamFactors[T]{
			Scale: T(scalar(c, 5)), Decay: T(p.Decay), Shrink: 1,
			Beta1: T(p.Beta1), Gain1: T(1 - p.Beta1), Beta2: T(p.Beta2), Gain2: T(1 - p.Beta2),
			Epsilon: T(p.Epsilon * correction), Rate: T(rate * correction / (1 - math.Pow(p.Beta1, step))),
		}
		if p.Decoupled {
			f.Decay, f.Shrink = 0, T(1-rate*p.Decay)
		}
		param, mean, variance, grad := operand[T](c, 0), operand[T](c, 1), operand[T](c, 2), operand[T](c, 3)
		c.Range(len(param), 1, func(_ *team.Scratch, lo, hi int) { f.Step(param[lo:hi], mean[lo:], variance[lo:], grad[lo:]) })
	})
}
