package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// folding reduces a row to one value, under the name of its function in package simd.
type folding struct {
	name     string
	identity float64
	merge    func(s isa, sum, x Op)
}

func add(_ isa, sum, x Op) { VADDPS(x, sum, sum) }

var foldings = []folding{
	{"Add", 0, add},
	{"MulAdd", 0, add},
	{"Max", math.Inf(-1), func(s isa, sum, x Op) { s.extreme(VMAXPS, sum, x) }},
	{"Min", math.Inf(1), func(s isa, sum, x Op) { s.extreme(VMINPS, sum, x) }},
}

func emitFolds(s isa) []spec.Entry {
	const unroll, x, y, identity = 4, 4, 5, 6
	var items []string
	for _, f := range foldings {
		items = append(items, f.name+": "+s.function("fold"+f.name, spec.FoldParameters))
		VMOVUPS(constant(f.identity), s.vec(identity))
		s.maskTail(argument("n"))
		dst, aRow, bRow := parameter("dst"), parameter("a"), parameter("b")
		repeat(parameter("rows"), func() {
			for i := range unroll {
				VMOVAPS(s.vec(identity), s.vec(i))
			}
			a, b := copied(aRow), copied(bRow)
			s.columns(argument("n"), unroll, func(p span) {
				for i := range p.vectors {
					p.load(at(a).Offset(i*s.bytes()), x)
					if f.name == "MulAdd" {
						p.load(at(b).Offset(i*s.bytes()), y)
						VMULPS(s.vec(y), s.vec(x), s.vec(x))
					}
					if p.tail != nil && f.identity != 0 {
						s.blend(s.tailMask(), s.vec(x), s.vec(identity), s.vec(x))
					}
					f.merge(s, s.vec(i), s.vec(x))
				}
				ADDQ(p.size(), a)
				ADDQ(p.size(), b)
			})
			f.merge(s, s.vec(0), s.vec(1))
			f.merge(s, s.vec(2), s.vec(3))
			f.merge(s, s.vec(0), s.vec(2))
			f.acrossLanes(s)
			VMOVSS(xmm(0), at(dst))
			ADDQ(argument("dstRow"), dst)
			ADDQ(argument("aRow"), aRow)
			ADDQ(argument("bRow"), bRow)
		})
		finish()
	}
	return []spec.Entry{{Field: "folds", Value: spec.List("foldKernel", items)}}
}

// acrossLanes folds register 0 into its first lane.
func (f folding) acrossLanes(s isa) {
	sum, other := s.vec(0), s.vec(1)
	if s.wide() {
		VEXTRACTF64X4(U8(1), sum, ymm(1))
		f.merge(s, sum, other)
	}
	VEXTRACTF128(U8(1), ymm(0), xmm(1))
	f.merge(s, sum, other)
	for _, order := range []U8{0b1110, 0b01} {
		VPERMILPS(order, sum, other)
		f.merge(s, sum, other)
	}
}
