package main

import (
	"fmt"
	"math"
)

const (
	lanes            = 4
	vectorBytes      = 4 * lanes
	vectorRegisters  = 32
	generalRegisters = 26
)

// usage counts the registers that are taken.
type usage struct{ general, vectors int }

// scoped runs body, and frees the registers that it takes.
func scoped(body func()) {
	before := current.live
	body()
	current.live = before
}

// reg is a general register.
type reg int

func (r reg) String() string { return fmt.Sprintf("R%d", r) }

// general gives one of the general registers that a kernel may use. R18 is the platform's, and those from R27 on are Go's.
func general(i int) reg {
	if i >= 18 {
		return reg(i + 1)
	}
	return reg(i)
}

func newReg() reg {
	current.live.general++
	current.most.general = max(current.most.general, current.live.general)
	return general(current.live.general - 1)
}

// hoistedParameter returns a register into which a parameter is loaded once, at the start of the kernel.
func hoistedParameter(name string) reg {
	r, ok := current.parameters[name]
	if !ok {
		r = general(generalRegisters - 1 - len(current.parameters))
		current.parameters[name] = r
		inPrologue(func() { emit("MOVD %s, %s", argument(name), r) })
	}
	return r
}

// copied returns a new register that holds from.
func copied(from any) reg {
	r := newReg()
	emit("MOVD %s, %s", from, r)
	return r
}

func (r reg) add(amount any) { emit("ADD %s, %s", amount, r) }

func immediate(value int) string { return fmt.Sprint("$", value) }

// vec is a vector register. With a step of 1 it is a bank, which has a register for each vector of a span.
type vec struct{ number, step int }

// at is the register that serves vector i of a span.
func (v vec) at(i int) vec { return vec{number: v.number + i*v.step} }

func newVec() vec { return newBank(1).at(0) }

func newBank(size int) vec {
	bank := vec{current.live.vectors, 1}
	current.live.vectors += size
	current.most.vectors = max(current.most.vectors, current.live.vectors)
	return bank
}

// hoisted returns a register that fill sets once, at the start of the kernel.
func hoisted(name string, fill func(vec)) vec {
	v, ok := current.hoisted[name]
	if !ok {
		v = vec{number: vectorRegisters - 1 - len(current.hoisted)}
		current.hoisted[name] = v
		inPrologue(func() { fill(v) })
	}
	return v
}

// constant returns a register with value in every lane.
func constant(value float64) vec {
	bits := math.Float32bits(float32(value))
	return hoisted(fmt.Sprint(bits), func(v vec) {
		emit("VMOVQ $0x%08[1]x%08[1]x, $0x%08[1]x%08[1]x, V%d // %g", bits, v.number, float32(value))
	})
}
