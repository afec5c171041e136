package spec

// adam emits one step of Adam. The factors are the fields of simd.AdamFactors, in order.
func adam(m Machine) string {
	return m.Function("adam", "param, mean, variance, grad, factors *float32, n int", func() {
		var scale, decay, beta1, gain1, beta2, gain2, epsilon, shrink, rate Register
		factors := []*Register{&scale, &decay, &beta1, &gain1, &beta2, &gain2, &epsilon, &shrink, &rate}
		base := parameter(m, "factors")
		for i, factor := range factors {
			*factor = m.Broadcast(Address{Base: base, Offset: 4 * i})
		}
		params, means, variances, grads := parameter(m, "param"), parameter(m, "mean"), parameter(m, "variance"), parameter(m, "grad")
		cursors := []Scalar{params, means, variances, grads}
		m.Columns(min((m.Vectors()-len(factors))/len(cursors), unroll), cursors, func(s Span) {
			param, mean, variance, grad := s.Load(at(params)), s.Load(at(means)), s.Load(at(variances)), s.Load(at(grads))
			s.Do(Mul, grad, grad, scale)
			s.Do(AddProduct, grad, param, decay)
			s.Do(Mul, mean, mean, beta1)
			s.Do(AddProduct, mean, grad, gain1)
			s.Do(Mul, grad, grad, grad)
			s.Do(Mul, variance, variance, beta2)
			s.Do(AddProduct, variance, grad, gain2)
			step := grad // The gradient's register is free now.
			s.Do(Root, step, variance, nil)
			s.Do(Add, step, step, epsilon)
			s.Do(Div, step, mean, step)
			s.Do(Mul, param, param, shrink)
			s.Do(SubProduct, param, step, rate)
			s.Store(param, at(params))
			s.Store(mean, at(means))
			s.Store(variance, at(variances))
		})
	})
}
