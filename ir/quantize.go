package ir

import "math"

// Int8Steps is the number of steps from 0 to either end of a [Quantize]'s range.
const Int8Steps = 127

// Quantize rounds each element to a whole number of steps, halves to even, and clamps it to ±Range.
type Quantize struct{ Range float64 }

func (Quantize) Name() string                        { return "quantize" }
func (Quantize) Traits() Traits                      { return Traits{Kind: Computed} }
func (Quantize) Flops(_ []Type, result Type) float64 { return perElement(result) }
func (Quantize) Check(operands []Type, result Type) error {
	return checkElementwise(operands, 1, result)
}
func (q Quantize) channelsLast() Primitive { return q }

// Step is Range/127 in an element type. Every device divides by this very number, so all round alike.
// It is rounded down where the nearest number would take half the range, a tie, for 63 steps.
func (q Quantize) Step(dtype DType) float64 {
	if dtype == Float32 {
		return step(float32(q.Range), math.Nextafter32)
	}
	return step(q.Range, math.Nextafter)
}

func step[T float32 | float64](limit T, next func(from, towards T) T) float64 {
	step := limit / Int8Steps
	if limit/step < Int8Steps {
		step = next(step, 0)
	}
	return float64(step)
}
