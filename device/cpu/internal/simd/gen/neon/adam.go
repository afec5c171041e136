package main

import "github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"

// emitAdam emits one step of Adam. The factors are the fields of simd.AdamFactors, in order.
func emitAdam() []spec.Entry {
	name := function("adam", spec.AdamParameters, func() {
		var scale, decay, beta1, gain1, beta2, gain2, epsilon, shrink, rate vec
		factors := parameter("factors")
		for i, factor := range []*vec{&scale, &decay, &beta1, &gain1, &beta2, &gain2, &epsilon, &shrink, &rate} {
			*factor = newVec()
			broadcast(*factor, at(factors, 4*i))
		}
		params, means, variances, grads := parameter("param"), parameter("mean"), parameter("variance"), parameter("grad")
		columns(parameter("n"), unroll, []reg{params, means, variances, grads}, func(p span) {
			param, mean, variance, grad, step := p.loaded(params), p.loaded(means), p.loaded(variances), p.loaded(grads), p.bank()
			p.do(fmul, grad, grad, scale)
			p.do(fmla, grad, param, decay)
			p.do(fmul, mean, mean, beta1)
			p.do(fmla, mean, grad, gain1)
			p.do(fmul, grad, grad, grad)
			p.do(fmul, variance, variance, beta2)
			p.do(fmla, variance, grad, gain2)
			p.do(fsqrt, step, variance)
			p.do(fadd, step, step, epsilon)
			p.do(fdiv, step, mean, step)
			p.do(fmul, param, param, shrink)
			p.do(fmls, param, step, rate)
			p.store(param, params)
			p.store(mean, means)
			p.store(variance, variances)
		})
	})
	return []spec.Entry{{Field: "adam", Value: name}}
}
