package main

import (
	"fmt"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// machine is a [spec.Machine].
type machine struct {
	n       reg                    // It holds the length of a row.
	banks   []vec                  // A [spec.Register] is an index into these.
	factors map[spec.Register]bool // These hold their value in lane 0 alone.
}

func (m *machine) newRegister(bank vec) spec.Register {
	m.banks = append(m.banks, bank)
	return spec.Register(len(m.banks) - 1)
}

func (*machine) Width() int        { return lanes }
func (*machine) Vectors() int      { return vectorRegisters }
func (*machine) Scope(body func()) { scoped(body) }

func (m *machine) Function(name, parameters string, body func()) string {
	return function(name, parameters, func() {
		*m = machine{n: parameter("n"), factors: map[spec.Register]bool{}}
		body()
	})
}

// Argument loads a parameter once, at the start of the kernel, since registers are plentiful.
func (*machine) Argument(name string) spec.Scalar { return hoistedParameter(name) }

func (*machine) Variable(from spec.Scalar) spec.Scalar { return copied(from) }

func (*machine) Advance(variable, amount spec.Scalar) {
	if bytes, ok := amount.(int); ok {
		amount = immediate(bytes)
	}
	variable.(reg).add(amount)
}

func (*machine) Sum(a, b spec.Scalar) spec.Scalar {
	sum := newReg()
	emit("ADD %s, %s, %s", a, b, sum)
	return sum
}

func (*machine) Row(base, index, stride spec.Scalar) spec.Scalar {
	emit("MADD %s, %s, %s, %[3]s", stride, base, index)
	return index
}

// wordOperand gives the operand for a load of four bytes. Such a load takes an index or an offset, but not both.
func wordOperand(a spec.Address) string {
	if a.Index != nil && a.Offset == 0 {
		return fmt.Sprintf("(%s)(%s<<2)", a.Base, a.Index)
	}
	return at(pointer(spec.Address{Base: a.Base, Index: a.Index}), a.Offset)
}

// pointer returns a register that holds an address.
func pointer(a spec.Address) reg {
	if a.Index == nil && a.Offset == 0 {
		return a.Base.(reg)
	}
	r := newReg()
	from := a.Base
	if a.Index != nil {
		emit("ADD %s<<2, %s, %s", a.Index, from, r)
		from = r
	}
	if a.Offset != 0 {
		emit("ADD $%d, %s, %s", a.Offset, from, r)
	}
	return r
}

func (*machine) LoadInt32(from spec.Address) spec.Scalar {
	value := newReg()
	emit("MOVW %s, %s", wordOperand(from), value)
	return value
}

func (*machine) NextPair(cursor spec.Scalar) (first, second spec.Scalar) {
	first, second = newReg(), newReg()
	emit("LDP.P 16(%s), (%s, %s)", cursor, first, second)
	return first, second
}

func (*machine) Repeat(count spec.Scalar, body func()) { repeat(count.(reg), body) }

func (*machine) Between(bounds spec.Scalar, body func(i spec.Scalar)) {
	i, end := newReg(), newReg()
	emit("LDPSW (%s), (%s, %s)", bounds, i, end)
	emit("CMP %s, %s", end, i)
	unless("BGE", func() {
		top := newLabel()
		place(top)
		body(i)
		i.add(immediate(1))
		emit("CMP %s, %s", end, i)
		emit("BLT %s", top)
	})
}

func (m *machine) Columns(unroll int, cursors []spec.Scalar, body func(spec.Span)) {
	var registers []reg
	for _, cursor := range cursors {
		registers = append(registers, cursor.(reg))
	}
	columns(m.n, unroll, registers, func(p span) { body(vectorOps{m, p}) })
}

func (m *machine) Whole(vectors int) spec.Span { return vectorOps{m, whole(vectors)} }

func (m *machine) Broadcast(from spec.Address) spec.Register {
	v := newVec()
	broadcast(v, wordOperand(from))
	return m.newRegister(v)
}

func (m *machine) Factor(from spec.Address) spec.Register {
	v := newVec()
	load(v, wordOperand(from), 1)
	r := m.newRegister(v)
	m.factors[r] = true
	return r
}

func (m *machine) BroadcastInt(variable spec.Scalar) spec.Register {
	v := newVec()
	emit("VDUP %s, V%d.S4", variable, v.number)
	return m.newRegister(v)
}

func (m *machine) StoreFolded(op spec.Op, r spec.Register, vectors int, to spec.Scalar) {
	sums := m.banks[r]
	for half := vectors / 2; half > 0; half /= 2 {
		whole(half).do(instructions[op], sums, sums, vec{sums.number + half, 1})
	}
	pairwise := map[spec.Op]instruction{spec.Add: faddp, spec.Maximum: fmaxp, spec.Minimum: fminp, spec.MaxInts: smaxp}[op]
	pairwise.on(sums, sums, sums)
	pairwise.on(sums, sums, sums)
	store(sums, at(to.(reg), 0), 1)
}
