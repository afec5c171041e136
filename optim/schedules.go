package optim

import (
	"math"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
)

// Schedule gives the factor of the learning rate, from the float64 number of updates so far.
type Schedule func(steps *graph.Expr) *graph.Expr

// Times multiplies two schedules, such as a warm-up and a decay.
func (s Schedule) Times(other Schedule) Schedule {
	return func(steps *graph.Expr) *graph.Expr { return s(steps).Mul(other(steps)) }
}

// periods is steps / length.
func periods(steps *graph.Expr, length int) *graph.Expr {
	if length < 1 {
		return graph.Failed("a schedule's length must be positive, but is %d", length)
	}
	return steps.Div(steps.Scalar(float64(length)))
}

// progress rises from 0 to 1 over a length, and stays there.
func progress(steps *graph.Expr, length int) *graph.Expr {
	return periods(steps, length).Zip(ir.Min, steps.Scalar(1))
}

// power is factor to the power of times.
func power(factor float64, times *graph.Expr) *graph.Expr {
	if !nonNegative(factor) {
		return graph.Failed("a schedule's factor must be finite and not negative, but is %v", factor)
	}
	return times.Scalar(factor).Zip(ir.Pow, times)
}

// WarmUp rises evenly, to reach 1 at update number length.
func WarmUp(length int) Schedule {
	return func(steps *graph.Expr) *graph.Expr { return progress(steps.Shift(1), length) }
}

// LinearDecay falls evenly from 1, to reach 0 after length updates.
func LinearDecay(length int) Schedule {
	return func(steps *graph.Expr) *graph.Expr { return steps.Scalar(1).Sub(progress(steps, length)) }
}

// CosineDecay falls from 1 along half a cosine, to reach 0 after length updates.
func CosineDecay(length int) Schedule {
	return func(steps *graph.Expr) *graph.Expr {
		return progress(steps, length).Scale(math.Pi).Map(ir.Cos).Shift(1).Scale(0.5)
	}
}

// StepDecay is multiplied by factor after every length updates.
func StepDecay(length int, factor float64) Schedule {
	return func(steps *graph.Expr) *graph.Expr {
		return power(factor, periods(steps, length).Map(ir.Floor))
	}
}

// Milestones is multiplied by factor when the number of updates reaches each of the marks.
func Milestones(factor float64, marks ...int) Schedule {
	return func(steps *graph.Expr) *graph.Expr {
		passed := steps.Scalar(0)
		for _, mark := range marks {
			passed = passed.Add(steps.Zip(ir.AtLeast, steps.Scalar(float64(mark))))
		}
		return power(factor, passed)
	}
}
