package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// lanes is a [spec.Span]. It emits each operation once for each vector of its span.
type lanes struct {
	m *machine
	span
}

// operand gives vector i of a value, in a register or in memory.
func (l lanes) operand(v spec.Value, i int) Op {
	switch v := v.(type) {
	case spec.Constant:
		return bits(v.Bits())
	case spec.Register:
		return l.vec(l.m.number(v, i))
	}
	return nil
}

// inRegister moves an operand that is in memory to the spare register.
func (m *machine) inRegister(x Op) Op {
	if !IsMem(x) {
		return x
	}
	VMOVUPS(x, m.spare())
	return m.spare()
}

// instructions holds those that need nothing around them. They take b, a and dst, in that order.
var instructions = map[spec.Op]func(...Op){
	spec.Add: VADDPS, spec.Sub: VSUBPS, spec.Mul: VMULPS, spec.Div: VDIVPS,
	spec.AddProduct: VFMADD231PS, spec.SubProduct: VFNMADD231PS, spec.Horner: VFMADD213PS,
	spec.AddInts: VPADDD, spec.SubInts: VPSUBD, spec.MaxInts: VPMAXSD, spec.MinInts: VPMINSD,
}

// do emits an operation on one vector.
func (m *machine) do(op spec.Op, dst, a, b Op) {
	switch op {
	case spec.Copy:
		VMOVUPS(a, dst)
	case spec.Absolute:
		m.and(bits(math.MaxInt32), m.inRegister(a), dst)
	case spec.And:
		m.and(b, m.inRegister(a), dst)
	case spec.Or:
		m.or(b, m.inRegister(a), dst)
	case spec.Root:
		VSQRTPS(a, dst)
	case spec.AtMost: // Given a NaN, VMINPS and VMAXPS return their first operand.
		VMINPS(a, m.inRegister(b), dst)
	case spec.AtLeast:
		VMAXPS(a, m.inRegister(b), dst)
	case spec.Maximum:
		m.extreme(VMAXPS, dst, m.inRegister(a), b)
	case spec.Minimum:
		m.extreme(VMINPS, dst, m.inRegister(a), b)
	default:
		instructions[op](b, m.inRegister(a), dst)
	}
}

func (l lanes) Do(op spec.Op, dst spec.Register, a, b spec.Value) {
	for i := range l.vectors {
		if op == spec.Copy && a == spec.Constant(0) {
			l.zero(l.operand(dst, i))
		} else {
			l.m.do(op, l.operand(dst, i), l.operand(a, i), l.operand(b, i))
		}
	}
}

func (l lanes) Shift(dst, src spec.Register, count int) {
	for i := range l.vectors {
		if count < 0 {
			VPSRAD(U8(-count), l.operand(src, i), l.operand(dst, i))
		} else {
			VPSLLD(U8(count), l.operand(src, i), l.operand(dst, i))
		}
	}
}

func (l lanes) Keep(dst spec.Register, a, b, otherwise spec.Value) {
	for i := range l.vectors {
		l.test(l.m.inRegister(l.operand(a, i)), greater, l.operand(b, i))
		l.choose(l.operand(dst, i), l.m.inRegister(l.operand(otherwise, i)), l.operand(dst, i))
	}
}

func (l lanes) ArgMax(best, index, x, candidate spec.Register) {
	for i := range l.vectors {
		best, index, x := l.operand(best, i), l.operand(index, i), l.operand(x, i)
		l.test(x, greaterOrNaN, best)
		l.testAlso(best, equal, best, l.m.spare()) // Nothing replaces a NaN.
		l.choose(x, best, best)
		l.choose(l.operand(candidate, i), index, index)
	}
}

func (l lanes) Register() spec.Register { return l.m.newRegister(l.vectors, 1) }

func (l lanes) Load(from spec.Address) spec.Register {
	r := l.Register()
	for i := range l.vectors {
		l.load(memory(from).Offset(i*l.bytes()), l.m.number(r, i))
	}
	return r
}

func (l lanes) Pad(r spec.Register, with spec.Constant) {
	if l.tail != nil {
		l.blend(l.tailMask(), l.operand(r, 0), l.m.inRegister(l.operand(with, 0)), l.operand(r, 0))
	}
}

func (l lanes) Store(r spec.Register, to spec.Address) {
	for i := range l.vectors {
		l.store(l.m.number(r, i), memory(to).Offset(i*l.bytes()))
	}
}
