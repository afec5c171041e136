package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

func init() {
	for _, f := range spec.Formulas {
		mappings = append(mappings, mapping{f.Name, 1, func(s isa, _ mapRegisters) { f.Emit(formula{s}) }})
	}
}

// formula is [spec.Lanes]. A formula's registers are the first ones, and a spare follows them.
type formula struct{ isa }

func (f formula) operand(v spec.Value) Op {
	if c, ok := v.(spec.Constant); ok {
		return bits(c.Bits())
	}
	return f.vec(int(v.(spec.Register)))
}

func (f formula) register(v spec.Value) Op {
	if _, ok := v.(spec.Constant); ok {
		VMOVUPS(f.operand(v), f.vec(spec.Registers))
		return f.vec(spec.Registers)
	}
	return f.operand(v)
}

func (f formula) Do(op spec.Op, dst spec.Register, a, b spec.Value) {
	instruction := map[spec.Op]func(...Op){
		spec.Add: VADDPS, spec.Sub: VSUBPS, spec.Mul: VMULPS, spec.Div: VDIVPS, spec.AddProduct: VFMADD231PS, spec.Horner: VFMADD213PS,
		spec.AtMost: VMINPS, spec.AtLeast: VMAXPS, spec.AddInts: VPADDD, spec.SubInts: VPSUBD,
	}[op]
	switch op {
	case spec.Copy:
		VMOVUPS(f.operand(a), f.operand(dst))
	case spec.AtMost, spec.AtLeast: // with a NaN, they give their first operand
		instruction(f.operand(a), f.register(b), f.operand(dst))
	default:
		instruction(f.operand(b), f.register(a), f.operand(dst))
	}
}

func (f formula) Shift(dst, src spec.Register, count int) {
	if count < 0 {
		VPSRAD(U8(-count), f.operand(src), f.operand(dst))
	} else {
		VPSLLD(U8(count), f.operand(src), f.operand(dst))
	}
}

func (f formula) Keep(dst spec.Register, a, b, otherwise spec.Value) {
	f.test(f.register(a), greater, f.operand(b))
	f.choose(f.operand(dst), f.register(otherwise), f.operand(dst))
}
