package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// emitWeigh emits the kernel that adds products of rows, found through a list of terms, to each row of dst.
func emitWeigh(s isa) []spec.Entry {
	const unroll, x, y = 4, 4, 5
	name := s.function("weigh", spec.WeighParameters)
	s.maskTail(argument("n"))
	repeat(argument("rows"), func() {
		dst, a, b := parameter("dst"), parameter("a"), parameter("b")
		s.columns(argument("n"), unroll, func(p span) {
			for i := range p.vectors {
				p.load(at(dst).Offset(i*s.bytes()), i)
			}
			term := parameter("terms")
			repeat(parameter("count"), func() {
				first, second := copied(at(term)), copied(at(term).Offset(8))
				for i := range p.vectors {
					p.load(Mem{Base: a, Index: first, Scale: 4, Disp: i * s.bytes()}, x)
					p.load(Mem{Base: b, Index: second, Scale: 4, Disp: i * s.bytes()}, y)
					VFMADD231PS(s.vec(x), s.vec(y), s.vec(i))
				}
				ADDQ(U8(16), term)
			})
			for i := range p.vectors {
				p.store(i, at(dst).Offset(i*s.bytes()))
			}
			for _, cursor := range []Op{dst, a, b} {
				ADDQ(p.size(), cursor)
			}
		})
		for _, name := range []string{"dst", "a", "b"} {
			ADDQ(parameter(name+"Row"), argument(name))
		}
	})
	finish()
	return []spec.Entry{{Field: "weigh", Value: name}}
}
