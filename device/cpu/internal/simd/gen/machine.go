package main

import (
	"log"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// machine is a [spec.Machine]. It leaves the general registers to avo, and hands out vector registers from 0 up.
type machine struct {
	isa
	banks []bank // A [spec.Register] is an index into these.
	taken int
}

// bank is the vector registers of a [spec.Register]: vector i of a span is in register first + i*step.
type bank struct{ first, step int }

func (m *machine) newRegister(vectors, step int) spec.Register {
	m.banks = append(m.banks, bank{m.taken, step})
	m.taken += vectors
	if m.taken > m.Vectors() {
		log.Fatalf("%s has too few vector registers", m.name)
	}
	return spec.Register(len(m.banks) - 1)
}

// number gives the register that holds vector i of r.
func (m *machine) number(r spec.Register, i int) int { return m.banks[r].first + i*m.banks[r].step }

// spare is the register after those that a kernel may take. Its contents last for one operation.
func (m *machine) spare() Op { return m.vec(m.Vectors()) }

func (m *machine) Width() int { return m.lanes }

// Vectors leaves out the spare register, and the two that AVX2 uses for masks.
func (m *machine) Vectors() int { return m.registers - 3 }

func (m *machine) Scope(body func()) {
	taken := m.taken
	body()
	m.taken = taken
}

func (m *machine) Function(name, parameters string, body func()) string {
	name = m.function(name, parameters)
	m.maskTail(argument("n"))
	m.Scope(body)
	finish()
	return name
}

func general(s spec.Scalar) reg.GPVirtual { return s.(reg.GPVirtual) }

func memory(a spec.Address) Mem {
	if a.Index == nil {
		return Mem{Base: general(a.Base), Disp: a.Offset}
	}
	return Mem{Base: general(a.Base), Index: general(a.Index), Scale: 4, Disp: a.Offset}
}

func (*machine) Argument(name string) spec.Scalar { return argument(name) }

func (*machine) Variable(from spec.Scalar) spec.Scalar { return copied(from.(Op)) }

func (*machine) Advance(variable, amount spec.Scalar) {
	if bytes, ok := amount.(int); ok {
		amount = U32(bytes)
	}
	ADDQ(amount.(Op), general(variable))
}

func (*machine) Sum(a, b spec.Scalar) spec.Scalar {
	sum := GP64()
	LEAQ(Mem{Base: general(a), Index: general(b), Scale: 1}, sum)
	return sum
}

func (*machine) Row(base, index, stride spec.Scalar) spec.Scalar {
	IMULQ(stride.(Op), general(index))
	ADDQ(base.(Op), general(index))
	return index
}

func (*machine) LoadInt32(from spec.Address) spec.Scalar {
	value := GP64()
	MOVLQSX(memory(from), value)
	return value
}

func (m *machine) NextPair(cursor spec.Scalar) (first, second spec.Scalar) {
	pair := at(general(cursor))
	first, second = copied(pair), copied(pair.Offset(8))
	m.Advance(cursor, 16)
	return first, second
}

func (m *machine) Repeat(count spec.Scalar, body func()) {
	repeat(general(count), func() { m.Scope(body) })
}

func (m *machine) Between(bounds spec.Scalar, body func(i spec.Scalar)) {
	i, end, top := general(m.LoadInt32(spec.Address{Base: bounds})), at(general(bounds)).Offset(4), newLabel()
	CMPL(i.As32(), end)
	unless(JGE, func() {
		place(top)
		m.Scope(func() { body(i) })
		INCQ(i)
		CMPL(i.As32(), end)
		JL(top)
	})
}

func (m *machine) Columns(unroll int, cursors []spec.Scalar, body func(spec.Span)) {
	m.columns(argument("n"), unroll, func(p span) {
		m.Scope(func() { body(lanes{m, p}) })
		for _, cursor := range cursors {
			ADDQ(p.size(), general(cursor))
		}
	})
}

func (m *machine) Whole(vectors int) spec.Span { return lanes{m, span{m.isa, vectors, nil}} }

func (m *machine) Broadcast(from spec.Address) spec.Register {
	r := m.newRegister(1, 0)
	VBROADCASTSS(memory(from), m.vec(m.number(r, 0)))
	return r
}

func (m *machine) Factor(from spec.Address) spec.Register { return m.Broadcast(from) }

func (m *machine) BroadcastInt(variable spec.Scalar) spec.Register {
	r := m.newRegister(1, 0)
	number := m.number(r, 0)
	VMOVQ(general(variable), xmm(number))
	VPBROADCASTD(xmm(number), m.vec(number))
	return r
}

func (m *machine) StoreFolded(op spec.Op, r spec.Register, vectors int, to spec.Scalar) {
	first := m.number(r, 0)
	for half := vectors / 2; half > 0; half /= 2 {
		for i := first; i < first+half; i++ {
			m.do(op, m.vec(i), m.vec(i), m.vec(i+half))
		}
	}
	// The second register is free now, and takes the upper half of what is left of the first.
	sum, upper := m.vec(first), m.vec(first+1)
	if m.wide() {
		VEXTRACTF64X4(U8(1), sum, ymm(first+1))
		m.do(op, sum, sum, upper)
	}
	VEXTRACTF128(U8(1), ymm(first), xmm(first+1))
	m.do(op, sum, sum, upper)
	for _, order := range []U8{0b1110, 0b01} {
		VPERMILPS(order, sum, upper)
		m.do(op, sum, sum, upper)
	}
	VMOVSS(xmm(first), at(general(to)))
}
