package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// emitAdam emits one step of Adam. The factors are the fields of simd.AdamFactors, in order.
func emitAdam(s isa) []spec.Entry {
	const (
		scale, decay, beta1, gain1, beta2, gain2, epsilon, shrink, rate = 0, 1, 2, 3, 4, 5, 6, 7, 8
		param, mean, variance, grad, spare                              = 9, 10, 11, 12, 13
	)
	name := s.function("adam", spec.AdamParameters)
	v := s.vec
	factors := parameter("factors")
	for i := range rate + 1 {
		VBROADCASTSS(at(factors).Offset(4*i), v(i))
	}
	s.maskTail(argument("n"))
	offset := GP64()
	XORQ(offset, offset)
	var cells []Mem
	for _, tensor := range []string{"param", "mean", "variance", "grad"} {
		cells = append(cells, Mem{Base: parameter(tensor), Index: offset, Scale: 1})
	}
	s.columns(argument("n"), 1, func(p span) {
		for i, cell := range cells {
			p.load(cell, param+i)
		}
		VMULPS(v(scale), v(grad), v(grad))
		VFMADD231PS(v(decay), v(param), v(grad))
		VMULPS(v(beta1), v(mean), v(mean))
		VFMADD231PS(v(gain1), v(grad), v(mean))
		VMULPS(v(grad), v(grad), v(grad))
		VMULPS(v(beta2), v(variance), v(variance))
		VFMADD231PS(v(gain2), v(grad), v(variance))
		VSQRTPS(v(variance), v(spare))
		VADDPS(v(epsilon), v(spare), v(spare))
		VDIVPS(v(spare), v(mean), v(spare))
		VMULPS(v(shrink), v(param), v(param))
		VFNMADD231PS(v(rate), v(spare), v(param))
		for i, cell := range cells[:3] {
			p.store(param+i, cell)
		}
		ADDQ(p.size(), offset)
	})
	finish()
	return []spec.Entry{{Field: "adam", Value: name}}
}
