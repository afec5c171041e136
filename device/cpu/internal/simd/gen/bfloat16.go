package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// bfloat16 is AVX-512 on lanes that each hold a pair of bfloat16.
var bfloat16 = isa{name: "BFloat16", lanes: avx512.lanes, registers: avx512.registers, width: avx512.width, paired: true}

// emitPairing emits the one element-wise kernel of bfloat16, which rounds a and b into the halves of each lane.
func emitPairing(s isa) []spec.Entry {
	order := GLOBL("interleaving", RODATA|NOPTR)
	for word := range 32 {
		DATA(2*word, U16(word/2+word%2*32))
	}
	name := mapping{"Pair", 2, func(_ isa, r mapRegisters) {
		vcvtneps2bf16(r.x) // The form with two sources would be shorter, but Bochs emulates it wrongly.
		vcvtneps2bf16(r.y)
		VMOVUPS(order, r.t)
		VPERMT2W(r.y, r.t, r.x)
	}}.emit(s)
	return []spec.Entry{{Field: "maps", Value: spec.List("mapKernel", []string{name})}}
}

// Go's assembler lacks these two.

func vdpbf16ps(operands ...Op) { evex(0x52, operands...) }
func vcvtneps2bf16(v Op)       { evex(0x72, v, reg.Z0, v) }

// evex emits an instruction of the F3 0F38 map on three whole registers, which come in Go's order. Z0 stands for none.
func evex(opcode uint8, operands ...Op) {
	number := func(i int) uint8 { return uint8(operands[i].(reg.Physical).PhysicalIndex()) }
	rm, v, r := number(0), number(1), number(2)
	for _, b := range []uint8{
		0x62,
		^r>>3&1<<7 | ^rm>>4&1<<6 | ^rm>>3&1<<5 | ^r>>4&1<<4 | 0b10,
		^v&15<<3 | 0b110,
		0b10<<5 | ^v>>4&1<<3,
		opcode,
		0b11<<6 | r&7<<3 | rm&7,
	} {
		Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []Op{U8(b)}})
	}
}
