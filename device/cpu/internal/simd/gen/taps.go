package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

const tapsUnroll = 4

// emitTaps emits a sparse map of rows, and its transpose. In both, dense has a
// row for each output of the table, and sparse one for each of its inputs.
func emitTaps(s isa) []spec.Entry {
	const weight, spare = tapsUnroll, tapsUnroll + 1
	gather := tapsKernel(s, "gather", func(p span, dense Mem, eachTap func(func(sparse Mem))) {
		for i := range p.vectors {
			s.zero(s.vec(i))
		}
		eachTap(func(sparse Mem) {
			for i := range p.vectors {
				p.load(sparse.Offset(i*s.bytes()), spare)
				VFMADD231PS(s.vec(spare), s.vec(weight), s.vec(i))
			}
		})
		for i := range p.vectors {
			p.store(i, dense.Offset(i*s.bytes()))
		}
	})
	scatter := tapsKernel(s, "scatter", func(p span, dense Mem, eachTap func(func(sparse Mem))) {
		for i := range p.vectors {
			p.load(dense.Offset(i*s.bytes()), i)
		}
		eachTap(func(sparse Mem) {
			for i := range p.vectors {
				p.load(sparse.Offset(i*s.bytes()), spare)
				VFMADD231PS(s.vec(i), s.vec(weight), s.vec(spare))
				p.store(spare, sparse.Offset(i*s.bytes()))
			}
		})
	})
	return []spec.Entry{{Field: "gather", Value: gather}, {Field: "scatter", Value: scatter}}
}

// tapsKernel runs body on each span of each dense row. Its eachTap loads every
// tap's weight into the register after the sums, and finds the tap's row.
func tapsKernel(s isa, name string, body func(p span, dense Mem, eachTap func(func(sparse Mem)))) string {
	name = s.function(name, spec.TapsParameters)
	s.maskTail(argument("n"))
	start, index, weight := parameter("start"), parameter("index"), parameter("weight")
	denseRow, sparseRow := parameter("dense"), parameter("sparseRow")
	repeat(parameter("outputs"), func() {
		dense, sparse := copied(denseRow), parameter("sparse")
		s.columns(argument("n"), tapsUnroll, func(p span) {
			body(p, at(dense), func(use func(Mem)) {
				between(at(start), func(tap reg.GPVirtual) {
					row := GP64()
					MOVLQSX(Mem{Base: index, Index: tap, Scale: 4}, row)
					IMULQ(sparseRow, row)
					ADDQ(sparse, row)
					VBROADCASTSS(Mem{Base: weight, Index: tap, Scale: 4}, s.vec(tapsUnroll))
					use(at(row))
				})
			})
			ADDQ(p.size(), dense)
			ADDQ(p.size(), sparse)
		})
		ADDQ(U8(4), start)
		ADDQ(argument("denseRow"), denseRow)
	})
	finish()
	return name
}

// between counts from the int32 at bounds up to the one after it.
func between(bounds Mem, body func(i reg.GPVirtual)) {
	i, top := GP64(), newLabel()
	MOVLQSX(bounds, i)
	CMPL(i.As32(), bounds.Offset(4))
	unless(JGE, func() {
		place(top)
		body(i)
		INCQ(i)
		CMPL(i.As32(), bounds.Offset(4))
		JL(top)
	})
}
