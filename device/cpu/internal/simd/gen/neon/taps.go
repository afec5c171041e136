package main

import "github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"

// tapLoop runs use for each tap of an output, with its weight in lane 0 and its row.
type tapLoop func(use func(weight vec, sparse reg))

// emitTaps emits a sparse map of rows, and its transpose. In both, dense has a
// row for each output of the table, and sparse one for each of its inputs.
func emitTaps() []spec.Entry {
	gather := tapsKernel("gather", func(p span, dense reg, eachTap tapLoop) {
		sums := p.bank()
		p.do(zero, sums)
		eachTap(func(weight vec, sparse reg) { p.do(fmlaLane(0), sums, p.loaded(sparse), weight) })
		p.store(sums, dense)
	})
	scatter := tapsKernel("scatter", func(p span, dense reg, eachTap tapLoop) {
		x := p.loaded(dense)
		eachTap(func(weight vec, sparse reg) {
			sums := p.loaded(sparse)
			p.do(fmlaLane(0), sums, x, weight)
			p.store(sums, sparse)
		})
	})
	return []spec.Entry{{Field: "gather", Value: gather}, {Field: "scatter", Value: scatter}}
}

// tapsKernel runs body on each span of each dense row.
func tapsKernel(name string, body func(p span, dense reg, eachTap tapLoop)) string {
	return function(name, spec.TapsParameters, func() {
		start, index, weights, n := parameter("start"), parameter("index"), parameter("weight"), parameter("n")
		denseRow, denseStride, sparseStride := parameter("dense"), parameter("denseRow"), parameter("sparseRow")
		repeat(parameter("outputs"), func() {
			dense, sparse := copied(denseRow), parameter("sparse")
			columns(n, unroll, []reg{dense, sparse}, func(p span) {
				body(p, dense, func(use func(vec, reg)) {
					between(start, func(tap reg) {
						row, weight := newReg(), newVec()
						emit("MOVW (%s)(%s<<2), %s", index, tap, row)
						emit("MADD %s, %s, %s, %[3]s", sparseStride, sparse, row)
						emit("FMOVS (%s)(%s<<2), F%d", weights, tap, weight.number)
						use(weight, row)
					})
				})
			})
			start.add(immediate(4))
			denseRow.add(denseStride)
		})
	})
}
