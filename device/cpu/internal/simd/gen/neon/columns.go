package main

import "fmt"

// unroll is the number of vectors in the widest span of most kernels.
const unroll = 4

// span is a piece of a row: some whole vectors, or the first 1 or 2 lanes of one.
type span struct{ vectors, lanes int }

func whole(vectors int) span { return span{vectors, lanes} }

// columns covers a row of n elements with ever narrower spans, and moves the cursors past each.
func columns(n reg, widest int, cursors []reg, body func(span)) {
	left := copied(n)
	cover := func(p span) func() {
		return func() {
			body(p)
			for _, cursor := range cursors {
				cursor.add(immediate(4 * p.vectors * p.lanes))
			}
		}
	}
	whileAtLeast(left, widest*lanes, cover(whole(widest)))
	unless(fmt.Sprintf("CBZ %s,", left), func() {
		whileAtLeast(left, lanes, cover(whole(1)))
		unless(fmt.Sprintf("TBZ $1, %s,", left), cover(span{1, 2}))
		unless(fmt.Sprintf("TBZ $0, %s,", left), cover(span{1, 1}))
	})
}

// do emits an instruction for each vector, so that their chains of dependencies interleave.
func (p span) do(in instruction, operands ...vec) {
	for i := range p.vectors {
		var registers []vec
		for _, v := range operands {
			registers = append(registers, v.at(i))
		}
		in.on(registers...)
	}
}

func (p span) move(dst, src vec) {
	for i := range p.vectors {
		move(dst.at(i), src.at(i))
	}
}

func (p span) bank() vec { return newBank(p.vectors) }

// loaded returns a new bank that holds the span.
func (p span) loaded(from reg) vec {
	v := p.bank()
	p.load(v, from)
	return v
}

func (p span) load(v vec, from reg) { p.transfer(v, from, loadPair, load) }

func (p span) store(v vec, to reg) { p.transfer(v, to, storePair, store) }

func (p span) transfer(v vec, base reg, pair func(vec, vec, string), single func(vec, string, int)) {
	for i := 0; i < p.vectors; i += 2 {
		if address := at(base, i*vectorBytes); i+1 < p.vectors {
			pair(v.at(i), v.at(i+1), address)
		} else {
			single(v.at(i), address, p.lanes)
		}
	}
}
