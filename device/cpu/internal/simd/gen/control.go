package main

import (
	"fmt"
	"log"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var labels int

func newLabel() LabelRef {
	labels++
	return LabelRef(fmt.Sprintf("l%d", labels))
}

func place(label LabelRef) { Label(string(label)) }

// argument is where a parameter lies on the stack.
func argument(name string) Mem {
	resolved, err := Param(name).Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return resolved.Addr
}

// copied returns a new register that holds from.
func copied(from Op) reg.GPVirtual {
	r := GP64()
	MOVQ(from, r)
	return r
}

func parameter(name string) reg.GPVirtual { return copied(argument(name)) }

func at(base reg.Register) Mem { return Mem{Base: base} }

// repeat runs body count times, which must be at least 1, and counts it down to zero.
func repeat(count Op, body func()) {
	top := newLabel()
	place(top)
	body()
	DECQ(count)
	JNZ(top)
}

// whileAtLeast runs body and subtracts step from left, for as long as left is at least step.
func whileAtLeast(left Op, step int, body func()) {
	top, done := newLabel(), newLabel()
	SUBQ(U32(step), left)
	JL(done)
	place(top)
	body()
	SUBQ(U32(step), left)
	JGE(top)
	place(done)
	ADDQ(U32(step), left)
}

// unless runs body if the jump is not taken.
func unless(jump func(Op), body func()) {
	done := newLabel()
	jump(done)
	body()
	place(done)
}

// strided addresses up to six rows that lie a run-time stride apart.
type strided struct{ once, thrice, fiveTimes reg.GPVirtual }

func newStrided(stride Op) strided {
	s := strided{copied(stride), GP64(), GP64()}
	LEAQ(Mem{Base: s.once, Index: s.once, Scale: 2}, s.thrice)
	LEAQ(Mem{Base: s.once, Index: s.once, Scale: 4}, s.fiveTimes)
	return s
}

func (s strided) row(base reg.Register, i int) Mem {
	index := [...]reg.Register{nil, s.once, s.once, s.thrice, s.once, s.fiveTimes}[i]
	return Mem{Base: base, Index: index, Scale: [...]uint8{0, 1, 2, 1, 4, 1}[i]}
}
