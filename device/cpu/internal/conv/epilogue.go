package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/ir"
)

// epilogue adds the bias and applies the activation while the results are still in the cache.
type epilogue[T simd.Float] struct {
	bias       []T
	activation *ir.Gate
}

func (e epilogue[T]) isEmpty() bool { return e.bias == nil && e.activation == nil }

func (e epilogue[T]) from(channel int) epilogue[T] {
	if e.bias != nil {
		e.bias = e.bias[channel:]
	}
	return e
}

// apply runs the epilogue in place.
func (e epilogue[T]) apply(to simd.Matrix[T], pixels, channels int) {
	if !e.isEmpty() {
		e.store(to, to, pixels, channels)
	}
}

// store runs the epilogue on src, and writes the result to dst.
func (e epilogue[T]) store(dst, src simd.Matrix[T], pixels, channels int) {
	switch bias := simd.Rows(e.bias, 0); {
	case e.isEmpty():
		simd.Copy(dst, src, pixels, channels)
	case e.activation == nil:
		simd.Map(simd.Add, dst, src, bias, pixels, channels, 0)
	case e.bias == nil:
		simd.Map(simd.Gate, dst, src, src, pixels, channels, T(e.activation.Slope))
	default:
		simd.Map(simd.AddGate, dst, src, bias, pixels, channels, T(e.activation.Slope))
	}
}
