package simd

import (
	"math"
	"unsafe"
)

// AdamFactors is the coefficients of one step of Adam, bias corrections included.
type AdamFactors[T Float] struct {
	Scale, Decay T // the gradient is Scale*grad + Decay*param
	Beta1, Gain1 T
	Beta2, Gain2 T
	Epsilon      T
	Shrink, Rate T // the parameter becomes Shrink*param - Rate*mean/(√variance + Epsilon)
}

// Step updates param, mean and variance in place.
func (f *AdamFactors[T]) Step(param, mean, variance, grad []T) {
	n := len(param)
	mean, variance, grad = mean[:n], variance[:n], grad[:n]
	if fast := assembly[T](); fast != nil {
		fast.adam(first(param), first(mean), first(variance), first(grad), (*float32)(unsafe.Pointer(f)), n)
		return
	}
	for i, p := range param {
		g := f.Scale*grad[i] + f.Decay*p
		mean[i] = f.Beta1*mean[i] + f.Gain1*g
		variance[i] = f.Beta2*variance[i] + f.Gain2*g*g
		param[i] = f.Shrink*p - f.Rate*mean[i]/(T(math.Sqrt(float64(variance[i])))+f.Epsilon)
	}
}
