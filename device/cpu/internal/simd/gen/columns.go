package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// span is a piece of a row: some whole vectors, or the partial one at its end.
type span struct {
	isa
	vectors int
	tail    Op // the number of lanes in a partial vector, or nil
}

func (p span) size() U32 { return U32(p.vectors * p.bytes()) }

// maskTail prepares the mask for rows of n elements.
func (s isa) maskTail(n Op) {
	lanes, r := copied(n), GP64()
	ANDQ(U8(s.lanes-1), lanes)
	if s.wide() {
		MOVQ(I32(-1), r)
		BZHIQ(lanes, r, r)
		KMOVW(r.As32(), reg.K1)
		return
	}
	if _, ok := constants["ramp"]; !ok {
		constants["ramp"] = GLOBL("ramp", RODATA|NOPTR)
		for i := range 8 {
			DATA(4*i, U32(i))
		}
	}
	VMOVQ(lanes, xmm(tailRegister))
	VPBROADCASTD(xmm(tailRegister), s.tailMask())
	VPCMPGTD(constants["ramp"], s.tailMask(), s.tailMask())
}

func (s isa) tailMask() Op {
	if s.wide() {
		return reg.K1
	}
	return s.vec(tailRegister)
}

// columns covers a row of n elements with spans of unroll vectors, then of one, then the tail.
func (s isa) columns(n Op, unroll int, body func(span)) {
	left := copied(n)
	if unroll > 1 {
		whileAtLeast(left, unroll*s.lanes, func() { body(span{s, unroll, nil}) })
	}
	whileAtLeast(left, s.lanes, func() { body(span{s, 1, nil}) })
	unless(JZ, func() { body(span{s, 1, left}) })
}

// load reads one vector. Lanes past the row's end are zero, and are not touched in memory.
func (p span) load(from Mem, v int) {
	switch {
	case p.tail == nil:
		VMOVUPS(from, p.vec(v))
	case p.wide():
		VMOVUPS_Z(from, p.tailMask(), p.vec(v))
	default:
		VMASKMOVPS(from, p.tailMask(), p.vec(v))
	}
}

// store writes one vector, and may overwrite its register.
func (p span) store(v int, to Mem) {
	switch {
	case p.tail == nil:
		VMOVUPS(p.vec(v), to)
	case p.wide():
		VMOVUPS(p.vec(v), p.tailMask(), to)
	default:
		p.storePieces(v, to)
	}
}

// storePieces stands in for AVX2's masked store, which is microcoded on AMD.
func (p span) storePieces(v int, to Mem) {
	address := GP64()
	LEAQ(to, address)
	piece := func(lanes int, write func()) {
		TESTQ(U32(lanes), p.tail)
		unless(JZ, func() {
			write()
			ADDQ(U8(4*lanes), address)
		})
	}
	piece(4, func() {
		VMOVUPS(xmm(v), at(address))
		VEXTRACTF128(U8(1), ymm(v), xmm(v))
	})
	piece(2, func() {
		VMOVLPS(xmm(v), at(address))
		VMOVHLPS(xmm(v), xmm(v), xmm(v))
	})
	piece(1, func() { VMOVSS(xmm(v), at(address)) })
}
