package main

import (
	"math"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// window is the part of an image that gives one output.
type window struct{ src, cols, pixel, first, width, rows reg }

// emitMaxPool emits the kernels for a row of maxima, and for a row of their places.
func emitMaxPool() []spec.Entry {
	return []spec.Entry{
		{Field: "maxPool", Value: poolKernel("maxPool", window.maxima)},
		{Field: "argMaxPool", Value: poolKernel("argMaxPool", window.places)},
	}
}

// poolKernel stores what reduce finds for each span of each window's channels.
func poolKernel(name string, reduce func(window, span) vec) string {
	return function(name, spec.PoolParameters, func() {
		dst, n := parameter("dst"), parameter("n")
		w := window{newReg(), parameter("spans"), parameter("pixel"), parameter("first"), parameter("width"), parameter("rows")}
		repeat(parameter("outputs"), func() {
			out := copied(dst)
			emit("MOVD %s, %s", argument("src"), w.src)
			columns(n, unroll, []reg{out, w.src}, func(p span) { p.store(reduce(w, p), out) })
			w.cols.add(immediate(8))
			dst.add(w.pixel)
		})
	})
}

// scan returns the maxima. It shows visit each pixel and its place, and the maxima before it.
func (w window) scan(p span, visit func(x, best vec, place reg)) vec {
	best, row := p.bank(), copied(w.first)
	p.move(best, constant(math.Inf(-1)))
	repeat(copied(w.rows), func() {
		between(w.cols, func(col reg) {
			place, cell := newReg(), newReg()
			emit("ADD %s, %s, %s", row, col, place)
			emit("MADD %s, %s, %s, %s", w.pixel, w.src, place, cell)
			x := p.loaded(cell)
			visit(x, best, place)
			p.do(fmax, best, best, x)
		})
		row.add(w.width)
	})
	return best
}

func (w window) maxima(p span) vec { return w.scan(p, func(_, _ vec, _ reg) {}) }

func (w window) places(p span) vec {
	where, here, corner := p.bank(), newVec(), newReg()
	locate := func(place reg) { emit("VDUP %s, V%d.S4", place, here.number) }
	emit("MOVW (%s), %s", w.cols, corner)
	corner.add(w.first)
	locate(corner)
	p.move(where, here)
	w.scan(p, func(x, best vec, place reg) {
		wins, holds := p.bank(), p.bank()
		locate(place)
		p.do(fcmeq, wins, best, best) // nothing beats a NaN
		p.do(fcmge, holds, best, x)
		p.do(bic, wins, wins, holds)
		p.do(bit, where, here, wins)
	})
	return where
}
