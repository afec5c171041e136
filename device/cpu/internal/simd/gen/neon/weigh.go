package main

import "github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"

// emitWeigh emits the kernel that adds products of rows, found through a list of terms, to each row of dst.
func emitWeigh() []spec.Entry {
	name := function("weigh", spec.WeighParameters, func() {
		n, starts := parameter("n"), []reg{parameter("dst"), parameter("a"), parameter("b")}
		strides := []reg{parameter("dstRow"), parameter("aRow"), parameter("bRow")}
		repeat(parameter("rows"), func() {
			dst, a, b := copied(starts[0]), copied(starts[1]), copied(starts[2])
			columns(n, unroll, []reg{dst, a, b}, func(p span) {
				sums, term := p.loaded(dst), parameter("terms")
				repeat(parameter("count"), func() {
					first, second := newReg(), newReg()
					emit("LDP.P 16(%s), (%s, %s)", term, first, second)
					emit("ADD %s<<2, %s, %[1]s", first, a)
					emit("ADD %s<<2, %s, %[1]s", second, b)
					p.do(fmla, sums, p.loaded(first), p.loaded(second))
				})
				p.store(sums, dst)
			})
			for i, start := range starts {
				start.add(strides[i])
			}
		})
	})
	return []spec.Entry{{Field: "weigh", Value: name}}
}
