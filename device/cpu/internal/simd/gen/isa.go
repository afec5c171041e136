package main

import (
	"fmt"
	"log"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// isa is an instruction set. Vector registers are named by number, not left to
// avo, which would hand AVX2 code the registers that only AVX-512 has.
type isa struct {
	name      string
	lanes     int
	registers int
	width     int  // vectors in a row of the GEMM's register block
	paired    bool // a lane of a factor holds two numbers
}

var (
	avx2   = isa{"AVX2", 8, 16, 2, false}
	avx512 = isa{"AVX512", 16, 32, 4, false}
)

// Predicates of VCMPPS.
const (
	equal        = 0
	unordered    = 3
	notEqual     = 4
	greaterOrNaN = 6
	atLeast      = 13
	greater      = 14
)

// In AVX2, the mask of a row's tail and the outcome of a comparison take these registers.
const tailRegister, conditionRegister = 15, 14

func (s isa) wide() bool { return s.lanes == 16 }
func (s isa) bytes() int { return 4 * s.lanes }

func (s isa) vec(i int) Op {
	if i >= s.registers {
		log.Fatalf("%s has no vector register %d", s.name, i)
	}
	if s.wide() {
		return reg.Vector.Lookup(reg.Index(i), reg.S512)
	}
	return ymm(i)
}

func ymm(i int) Op { return reg.Vector.Lookup(reg.Index(i), reg.S256) }
func xmm(i int) Op { return reg.Vector.Lookup(reg.Index(i), reg.S128) }

// function starts a kernel, and returns its name.
func (s isa) function(name, parameters string) string {
	name += s.name
	TEXT(name, NOSPLIT, "func("+parameters+")")
	Pragma("noescape")
	labels = 0
	return name
}

func finish() {
	VZEROUPPER()
	RET()
}

var constants = map[string]Mem{}

// bits is a vector in memory with the same bits in every lane.
func bits(value uint32) Mem {
	name := fmt.Sprintf("splat%08x", value)
	if _, ok := constants[name]; !ok {
		constants[name] = GLOBL(name, RODATA|NOPTR)
		for i := range 8 {
			DATA(8*i, U64(uint64(value)<<32|uint64(value)))
		}
	}
	return constants[name]
}

func constant(value float64) Mem { return bits(math.Float32bits(float32(value))) }

func (s isa) zero(v Op) {
	if s.wide() {
		VPXORD(v, v, v)
	} else {
		VXORPS(v, v, v)
	}
}

func (s isa) and(x, y, dst Op) {
	if s.wide() {
		VPANDD(x, y, dst)
	} else {
		VANDPS(x, y, dst)
	}
}

func (s isa) or(x, y, dst Op) {
	if s.wide() {
		VPORD(x, y, dst)
	} else {
		VORPS(x, y, dst)
	}
}

// test sets the condition to "x predicate y".
func (s isa) test(x Op, predicate uint8, y Op) {
	VCMPPS(U8(predicate), y, x, s.condition())
}

// testAlso ands "x predicate y" into the condition. It overwrites spare.
func (s isa) testAlso(x Op, predicate uint8, y, spare Op) {
	if s.wide() {
		VCMPPS(U8(predicate), y, x, reg.K2, reg.K2)
		return
	}
	VCMPPS(U8(predicate), y, x, spare)
	VANDPS(spare, s.condition(), s.condition())
}

func (s isa) condition() Op {
	if s.wide() {
		return reg.K2
	}
	return s.vec(conditionRegister)
}

// choose sets dst to yes where the condition holds, and to no elsewhere.
func (s isa) choose(yes, no, dst Op) { s.blend(s.condition(), yes, no, dst) }

func (s isa) blend(mask, yes, no, dst Op) {
	if s.wide() {
		VBLENDMPS(yes, no, mask, dst)
	} else {
		VBLENDVPS(mask, yes, no, dst)
	}
}
