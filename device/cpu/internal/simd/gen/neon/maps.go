package main

import (
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// mapping is one element-wise function, under its name in package simd.
type mapping struct {
	name  string
	arity int // a third operand is the destination, loaded into out
	body  mapBody
}

// mapBody sets out, which may be x, to a function of x and y.
type mapBody func(p span, out, x, y vec)

var mappings = []mapping{
	{"Identity", 1, func(p span, out, x, _ vec) { p.move(out, x) }},
	{"Abs", 1, unary(fabs)},
	{"Sqrt", 1, unary(fsqrt)},
	{"Add", 2, binary(fadd)},
	{"Sub", 2, binary(fsub)},
	{"Mul", 2, binary(fmul)},
	{"Div", 2, binary(fdiv)},
	{"DivOrZero", 2, func(p span, out, x, y vec) {
		undefined := p.bank()
		p.do(fcmeq, undefined, y, constant(0))
		p.do(fdiv, out, x, y)
		p.do(bic, out, out, undefined)
	}},
	{"Max", 2, binary(fmax)},
	{"Min", 2, binary(fmin)},
	{"Greater", 2, comparison(fcmgt)},
	{"AtLeast", 2, comparison(fcmge)},
	{"Equal", 2, comparison(fcmeq)},
	{"Gate", 2, gate},
	{"AddGate", 2, func(p span, out, x, y vec) {
		p.do(fadd, out, x, y)
		gate(p, out, out, out)
	}},
	{"MulAdd", 3, binary(fmla)},
}

func init() {
	addFormulas(spec.Formulas, 1)
	addFormulas(spec.Gradients, 2)
}

func addFormulas(formulas []spec.Formula, arity int) {
	for _, f := range formulas {
		mappings = append(mappings, mapping{f.Name, arity, func(p span, out, x, y vec) {
			p.move(out, x)
			ops := vectorOps{&machine{banks: []vec{spec.X: out, spec.T: y}[:arity]}, p}
			for range spec.Registers - arity {
				ops.Register()
			}
			f.Emit(ops)
		}})
	}
}

func unary(in instruction) mapBody { return func(p span, out, x, _ vec) { p.do(in, out, x) } }

func binary(in instruction) mapBody { return func(p span, out, x, y vec) { p.do(in, out, x, y) } }

func comparison(in instruction) mapBody {
	return func(p span, out, x, y vec) {
		p.do(in, out, x, y)
		p.do(and, out, out, constant(1))
	}
}

func gate(p span, out, x, control vec) {
	zeros := constant(0)
	slope := hoisted("slope", func(v vec) { broadcast(v, argument("slope")) })
	flat := hoisted("flat", func(v vec) { fcmeq.on(v, slope, zeros) })
	closed, leak := p.bank(), p.bank()
	p.do(fcmge, closed, zeros, control)
	p.do(fmul, leak, x, slope)
	p.do(bic, leak, leak, flat)
	p.move(out, x)
	p.do(bit, out, leak, closed)
}

func emitMaps() []spec.Entry {
	var items []string
	for _, m := range mappings {
		items = append(items, m.name+": "+function("map"+m.name, spec.MapParameters, func() {
			specialise([]string{"a", "b"}[:min(m.arity, 2)], nil, m.emitRows)
		}))
	}
	return []spec.Entry{{Field: "maps", Value: spec.List("mapKernel", items)}}
}

// source is an operand. If it is uniform, each row is one value, which stays in a register.
type source struct {
	row, stride reg
	uniform     bool
}

// specialise emits body for each choice of which of the named operands are uniform.
func specialise(names []string, chosen []source, body func([]source)) {
	if len(names) == 0 {
		body(chosen)
		return
	}
	row, stride := parameter(names[0]), parameter(names[0]+"Row")
	variant := func(uniform bool) func() {
		return func() { specialise(names[1:], append(chosen, source{row, stride, uniform}), body) }
	}
	ifZero(parameter(names[0]+"Step"), variant(true), variant(false))
}

// startRow returns a function that reads a span of the current row, and its cursors. Then it advances to the next row.
func (s source) startRow() (read func(span) vec, cursors []reg) {
	defer s.row.add(s.stride)
	if s.uniform {
		value := newVec()
		emit("VLD1R (%s), [V%d.S4]", s.row, value.number)
		return func(span) vec { return value }, nil
	}
	cursor := copied(s.row)
	return func(p span) vec { return p.loaded(cursor) }, []reg{cursor}
}

func (m mapping) emitRows(sources []source) {
	widest := unroll
	if slices.ContainsFunc(slices.Concat(spec.Formulas, spec.Gradients), func(f spec.Formula) bool { return f.Name == m.name }) {
		widest = 2 // A formula's constants take most of the registers
	}
	dstRow, dstStride, n := parameter("dst"), parameter("dstRow"), parameter("n")
	repeat(parameter("rows"), func() {
		dst := copied(dstRow)
		cursors, readers := []reg{dst}, []func(span) vec{}
		for _, s := range sources {
			read, own := s.startRow()
			readers = append(readers, read)
			cursors = append(cursors, own...)
		}
		columns(n, widest, cursors, func(p span) {
			var operands [2]vec
			for i, read := range readers {
				operands[i] = read(p)
			}
			out := operands[0]
			if m.arity > 2 {
				out = p.loaded(dst)
			} else if sources[0].uniform {
				out = p.bank()
			}
			m.body(p, out, operands[0], operands[1])
			p.store(out, dst)
		})
		dstRow.add(dstStride)
	})
}
