package main

import (
	"math"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// foldUnroll vectors of partial sums hide the latency of adding, and round as little as AVX2's do.
const foldUnroll = 8

// folding reduces a row to one value, under the name of its function in package simd.
type folding struct {
	name            string
	identity        float64
	merge, pairwise instruction
}

var foldings = []folding{
	{"Add", 0, fadd, faddp},
	{"MulAdd", 0, fadd, faddp},
	{"Max", math.Inf(-1), fmax, fmaxp},
	{"Min", math.Inf(1), fmin, fminp},
}

func emitFolds() []spec.Entry {
	var items []string
	for _, f := range foldings {
		items = append(items, f.name+": "+function("fold"+f.name, spec.FoldParameters, f.emitRows))
	}
	return []spec.Entry{{Field: "folds", Value: spec.List("foldKernel", items)}}
}

func (f folding) emitRows() {
	dst, aRow, bRow, n := parameter("dst"), parameter("a"), parameter("b"), parameter("n")
	dstStride, aStride, bStride := parameter("dstRow"), parameter("aRow"), parameter("bRow")
	repeat(parameter("rows"), func() {
		sums, a, b := newBank(foldUnroll), copied(aRow), copied(bRow)
		whole(foldUnroll).move(sums, constant(f.identity))
		columns(n, foldUnroll, []reg{a, b}, func(p span) { f.absorb(p, sums, a, b) })
		for half := foldUnroll / 2; half > 0; half /= 2 {
			for i := range half {
				f.merge.on(sums.at(i), sums.at(i), sums.at(half+i))
			}
		}
		f.pairwise.on(sums, sums, sums)
		f.pairwise.on(sums, sums, sums)
		store(sums, at(dst, 0), 1)
		dst.add(dstStride)
		aRow.add(aStride)
		bRow.add(bStride)
	})
}

func (f folding) absorb(p span, sums vec, a, b reg) {
	x := p.loaded(a)
	if f.name == "MulAdd" {
		p.do(fmla, sums, x, p.loaded(b))
		return
	}
	if p.lanes < lanes && f.identity != 0 { // zeros would change an extreme, and repeats do not
		p.do(map[int]instruction{1: dup, 2: dupPair}[p.lanes], x, x)
	}
	p.do(f.merge, sums, sums, x)
}
