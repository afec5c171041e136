package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// emitMaxPool emits the kernels for a row of maxima, and for a row of their places.
func emitMaxPool(s isa) []spec.Entry {
	return []spec.Entry{{Field: "maxPool", Value: maxPool(s, "maxPool", false)}, {Field: "argMaxPool", Value: maxPool(s, "argMaxPool", true)}}
}

func maxPool(s isa, name string, places bool) string {
	const unroll, best, where, x, here, spare = 4, 0, 4, 8, 9, 10
	name = s.function(name, spec.PoolParameters)
	s.maskTail(argument("n"))
	dst, spans := parameter("dst"), parameter("spans")
	locate := func(row, col reg.GPVirtual) reg.GPVirtual {
		cell := GP64()
		LEAQ(Mem{Base: row, Index: col, Scale: 1}, cell)
		if places {
			VMOVQ(cell, xmm(here))
			VPBROADCASTD(xmm(here), s.vec(here))
		}
		return cell
	}
	repeat(argument("outputs"), func() {
		out, src := copied(dst), parameter("src")
		s.columns(argument("n"), unroll, func(p span) {
			row, left := parameter("first"), GP64()
			MOVLQSX(at(spans), left)
			locate(row, left)
			for i := range p.vectors {
				VMOVUPS(constant(math.Inf(-1)), s.vec(best+i))
				if places {
					VMOVAPS(s.vec(here), s.vec(where+i))
				}
			}
			repeat(parameter("rows"), func() {
				between(at(spans), func(col reg.GPVirtual) {
					cell := locate(row, col)
					IMULQ(argument("pixel"), cell)
					ADDQ(src, cell)
					for i := range p.vectors {
						p.load(at(cell).Offset(i*s.bytes()), x)
						s.test(s.vec(x), exceeds, s.vec(best+i))
						s.testAlso(s.vec(best+i), equal, s.vec(best+i), s.vec(spare))
						s.choose(s.vec(x), s.vec(best+i), s.vec(best+i))
						if places {
							s.choose(s.vec(here), s.vec(where+i), s.vec(where+i))
						}
					}
				})
				ADDQ(argument("width"), row)
			})
			result := best
			if places {
				result = where
			}
			for i := range p.vectors {
				p.store(result+i, at(out).Offset(i*s.bytes()))
			}
			ADDQ(p.size(), out)
			ADDQ(p.size(), src)
		})
		ADDQ(U8(8), spans)
		ADDQ(argument("pixel"), dst)
	})
	finish()
	return name
}
