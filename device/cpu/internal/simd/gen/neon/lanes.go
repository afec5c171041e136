package main

import "github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"

// vectorOps is a [spec.Span].
type vectorOps struct {
	m *machine
	span
}

func (o vectorOps) operand(v spec.Value) vec {
	if c, ok := v.(spec.Constant); ok {
		return constant(float64(c))
	}
	return o.m.banks[v.(spec.Register)]
}

// instructions holds those that need nothing around them.
var instructions = map[spec.Op]instruction{
	spec.Absolute: fabs, spec.Root: fsqrt,
	spec.Add: fadd, spec.Sub: fsub, spec.Mul: fmul, spec.Div: fdiv, spec.AddProduct: fmla, spec.SubProduct: fmls,
	spec.AtMost: fmin, spec.AtLeast: fmax, spec.Minimum: fmin, spec.Maximum: fmax,
	spec.AddInts: add, spec.SubInts: sub, spec.MaxInts: smax, spec.MinInts: smin, spec.And: and, spec.Or: orr,
}

func (o vectorOps) Do(op spec.Op, dst spec.Register, a, b spec.Value) {
	factor, isRegister := b.(spec.Register)
	switch {
	case op == spec.Copy && a == spec.Constant(0):
		o.do(zero, o.operand(dst))
	case op == spec.Copy:
		o.move(o.operand(dst), o.operand(a))
	case op == spec.Horner:
		scoped(func() {
			sum := o.bank()
			o.move(sum, o.operand(b))
			o.do(fmla, sum, o.operand(dst), o.operand(a))
			o.move(o.operand(dst), sum)
		})
	case op == spec.AddProduct && isRegister && o.m.factors[factor]:
		o.do(fmlaLane(0), o.operand(dst), o.operand(a), o.operand(b))
	case b == nil:
		o.do(instructions[op], o.operand(dst), o.operand(a))
	default:
		o.do(instructions[op], o.operand(dst), o.operand(a), o.operand(b))
	}
}

func (o vectorOps) Shift(dst, src spec.Register, count int) {
	if count < 0 {
		o.do(sshr(uint32(-count)), o.operand(dst), o.operand(src))
	} else {
		o.do(shl(uint32(count)), o.operand(dst), o.operand(src))
	}
}

func (o vectorOps) Keep(dst spec.Register, a, b, otherwise spec.Value) {
	scoped(func() {
		kept := o.bank()
		o.do(fcmgt, kept, o.operand(a), o.operand(b))
		o.do(bif, o.operand(dst), o.operand(otherwise), kept)
	})
}

func (o vectorOps) ArgMax(best, index, x, candidate spec.Register) {
	scoped(func() {
		replaced, unbeaten := o.bank(), o.bank()
		o.do(fcmeq, replaced, o.operand(best), o.operand(best)) // Nothing replaces a NaN.
		o.do(fcmge, unbeaten, o.operand(best), o.operand(x))
		o.do(bic, replaced, replaced, unbeaten)
		o.do(bit, o.operand(index), o.operand(candidate), replaced)
	})
	o.Do(spec.Maximum, best, best, x)
}

func (o vectorOps) Register() spec.Register { return o.m.newRegister(o.bank()) }

func (o vectorOps) Load(from spec.Address) spec.Register {
	return o.m.newRegister(o.loaded(pointer(from)))
}

func (o vectorOps) Pad(r spec.Register, with spec.Constant) {
	if o.lanes <= 2 {
		emit("VMOV V%d.D[1], V%d.D[1]", o.operand(with).number, o.operand(r).number)
	}
	if o.lanes == 1 {
		emit("VMOV V%d.S[1], V%d.S[1]", o.operand(with).number, o.operand(r).number)
	}
}

func (o vectorOps) Store(r spec.Register, to spec.Address) { o.store(o.operand(r), pointer(to)) }
