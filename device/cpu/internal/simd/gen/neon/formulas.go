package main

import "github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"

func init() {
	for _, f := range spec.Formulas {
		mappings = append(mappings, mapping{f.Name, 1, func(p span, out, x, _ vec) {
			p.move(out, x)
			f.Emit(formula{p, [...]vec{spec.X: out, p.bank(), p.bank(), p.bank(), p.bank()}, p.bank()})
		}})
	}
}

// formula is [spec.Lanes].
type formula struct {
	span
	registers [spec.Registers]vec
	spare     vec
}

func (f formula) operand(v spec.Value) vec {
	if c, ok := v.(spec.Constant); ok {
		return constant(float64(c))
	}
	return f.registers[v.(spec.Register)]
}

func (f formula) Do(op spec.Op, dst spec.Register, a, b spec.Value) {
	switch op {
	case spec.Copy:
		f.move(f.operand(dst), f.operand(a))
	case spec.Horner:
		f.move(f.spare, f.operand(b))
		f.do(fmla, f.spare, f.operand(dst), f.operand(a))
		f.move(f.operand(dst), f.spare)
	default:
		f.do(map[spec.Op]instruction{
			spec.Add: fadd, spec.Sub: fsub, spec.Mul: fmul, spec.Div: fdiv, spec.AddProduct: fmla,
			spec.AtMost: fmin, spec.AtLeast: fmax, spec.AddInts: add, spec.SubInts: sub,
		}[op], f.operand(dst), f.operand(a), f.operand(b))
	}
}

func (f formula) Shift(dst, src spec.Register, count int) {
	if count < 0 {
		f.do(sshr(uint32(-count)), f.operand(dst), f.operand(src))
	} else {
		f.do(shl(uint32(count)), f.operand(dst), f.operand(src))
	}
}

func (f formula) Keep(dst spec.Register, a, b, otherwise spec.Value) {
	f.do(fcmgt, f.spare, f.operand(a), f.operand(b))
	f.do(bif, f.operand(dst), f.operand(otherwise), f.spare)
}
