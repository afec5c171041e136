package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// The registers of an element-wise kernel. The result replaces x.
type mapRegisters struct{ x, y, t, u, zero, slope, slopeMask Op }

// mapping is one element-wise function, under its name in package simd.
type mapping struct {
	name  string
	arity int // a third operand is the destination, loaded into t
	body  func(isa, mapRegisters)
}

var mappings = []mapping{
	{"Identity", 1, func(isa, mapRegisters) {}},
	{"Abs", 1, func(s isa, r mapRegisters) { s.and(bits(math.MaxInt32), r.x, r.x) }},
	{"Sqrt", 1, func(_ isa, r mapRegisters) { VSQRTPS(r.x, r.x) }},
	{"Add", 2, func(_ isa, r mapRegisters) { VADDPS(r.y, r.x, r.x) }},
	{"Sub", 2, func(_ isa, r mapRegisters) { VSUBPS(r.y, r.x, r.x) }},
	{"Mul", 2, func(_ isa, r mapRegisters) { VMULPS(r.y, r.x, r.x) }},
	{"Div", 2, func(_ isa, r mapRegisters) { VDIVPS(r.y, r.x, r.x) }},
	{"DivOrZero", 2, func(s isa, r mapRegisters) {
		VDIVPS(r.y, r.x, r.x)
		s.test(r.y, notEqual, r.zero)
		s.choose(r.x, r.zero, r.x)
	}},
	{"Max", 2, func(s isa, r mapRegisters) { s.extreme(VMAXPS, r.x, r.x, r.y) }},
	{"Min", 2, func(s isa, r mapRegisters) { s.extreme(VMINPS, r.x, r.x, r.y) }},
	{"Greater", 2, comparison(greater)},
	{"AtLeast", 2, comparison(atLeast)},
	{"Equal", 2, comparison(equal)},
	{"Gate", 2, func(s isa, r mapRegisters) { gate(s, r, r.y) }},
	{"AddGate", 2, func(s isa, r mapRegisters) {
		VADDPS(r.y, r.x, r.x)
		gate(s, r, r.x)
	}},
	{"MulAdd", 3, func(_ isa, r mapRegisters) { VFMADD213PS(r.t, r.y, r.x) }},
}

func init() {
	addFormulas(spec.Formulas, 1)
	addFormulas(spec.Gradients, 2)
}

func addFormulas(formulas []spec.Formula, arity int) {
	for _, f := range formulas {
		mappings = append(mappings, mapping{f.Name, arity, func(s isa, _ mapRegisters) {
			one := (&machine{isa: s}).Whole(1)
			for range spec.Registers { // The first two are spec.X and spec.T, in the registers of x and y.
				one.Register()
			}
			f.Emit(one)
		}})
	}
}

// extreme sets dst to the maximum or minimum of x and y, or to NaN if either is.
func (s isa) extreme(instruction func(...Op), dst, x, y Op) {
	s.test(x, unordered, y)
	instruction(y, x, dst)
	s.choose(constant(math.NaN()), dst, dst)
}

func comparison(predicate uint8) func(isa, mapRegisters) {
	return func(s isa, r mapRegisters) {
		s.test(r.x, predicate, r.y)
		s.choose(constant(1), r.zero, r.x)
	}
}

// gate emits the leaky ReLU. slopeMask is zero if the slope is, so that a closed gate gives 0 even for an infinity.
func gate(s isa, r mapRegisters, control Op) {
	VMULPS(r.slope, r.x, r.t)
	s.and(r.slopeMask, r.t, r.t)
	s.test(control, greaterOrNaN, r.zero)
	s.choose(r.x, r.t, r.x)
}

func emitMaps(s isa) []spec.Entry {
	var items []string
	for _, m := range mappings {
		items = append(items, m.name+": "+m.emit(s))
	}
	return []spec.Entry{{Field: "maps", Value: spec.List("mapKernel", items)}}
}

func (m mapping) emit(s isa) string {
	name := s.function("map"+m.name, spec.MapParameters)
	r := mapRegisters{s.vec(0), s.vec(1), s.vec(2), s.vec(3), s.vec(4), s.vec(5), s.vec(6)}
	s.zero(r.zero)
	VBROADCASTSS(argument("slope"), r.slope)
	s.test(r.slope, notEqual, r.zero)
	s.choose(bits(math.MaxUint32), r.zero, r.slopeMask)
	s.maskTail(argument("n"))
	sources := []source{newSource(s, "a")}
	if m.arity > 1 {
		sources = append(sources, newSource(s, "b"))
	}
	dstRow := parameter("dst")
	repeat(parameter("rows"), func() {
		dst := copied(dstRow)
		for _, src := range sources {
			src.startRow(s)
		}
		s.columns(argument("n"), 1, func(p span) {
			for i, src := range sources {
				src.load(p, i)
			}
			if m.arity > 2 {
				p.load(at(dst), 2)
			}
			m.body(s, r)
			p.store(0, at(dst))
			ADDQ(p.size(), dst)
		})
		ADDQ(argument("dstRow"), dstRow)
	})
	finish()
	return name
}

// source walks an operand. If its step is 0, each row is one value, which is
// broadcast to a vector on the stack and read from there.
type source struct {
	name              string
	row, cursor, step reg.GPVirtual
	broadcast         Mem
}

func newSource(s isa, name string) source {
	return source{name, parameter(name), GP64(), parameter(name + "Step"), AllocLocal(s.bytes())}
}

func (src source) startRow(s isa) {
	MOVQ(src.row, src.cursor)
	TESTQ(src.step, src.step)
	unless(JNZ, func() {
		VBROADCASTSS(at(src.row), s.vec(1))
		VMOVUPS(s.vec(1), src.broadcast)
		LEAQ(src.broadcast, src.cursor)
	})
	ADDQ(argument(src.name+"Row"), src.row)
}

func (src source) load(p span, v int) {
	p.load(at(src.cursor), v)
	ADDQ(src.step, src.cursor)
}
