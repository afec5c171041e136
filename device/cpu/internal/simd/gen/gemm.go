package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

const gemmUnroll = 4

// emitGemm emits one kernel for each width of panel, from one vector up.
func emitGemm(s isa) []spec.Entry {
	var names []string
	for width := 1; width <= s.width; width++ {
		names = append(names, s.function(fmt.Sprint("gemm", width), spec.GemmParameters))
		g := gemm{
			isa: s, width: width, c: parameter("c"), next: parameter("next"),
			aRows: newStrided(argument("aRow")), aCol: parameter("aCol"), bRow: parameter("bRow"),
		}
		whileAtLeast(argument("m"), spec.GemmRows, func() { g.block(spec.GemmRows) })
		for rows := 1; rows < spec.GemmRows; rows++ {
			CMPQ(argument("m"), U8(rows))
			unless(JNE, func() { g.block(rows) })
		}
		finish()
	}
	return []spec.Entry{{Field: "gemm", Value: spec.List("gemmKernel", names)}}
}

type gemm struct {
	isa
	width               int
	c, next, aCol, bRow reg.GPVirtual
	aRows               strided
}

func (g gemm) sum(row, col int) Op { return g.vec(row*g.width + col) }

// prefetchesAhead reports whether a block runs so fast that it must prefetch the next block's rows of a and c.
func (g gemm) prefetchesAhead() bool { return g.wide() && g.width > 2 }

// block computes some rows of the panel in registers, and moves on to the next.
func (g gemm) block(rows int) {
	eachSum := func(c reg.GPVirtual, move func(sum Op, cell Mem)) {
		for row := range rows {
			for col := range g.width {
				move(g.sum(row, col), at(c).Offset(col*g.bytes()))
			}
			ADDQ(argument("cRow"), c)
		}
	}
	for i := range rows * g.width {
		g.zero(g.vec(i))
	}
	CMPB(argument("accumulate"), U8(0))
	unless(JE, func() { eachSum(copied(g.c), func(sum Op, cell Mem) { VMOVUPS(cell, sum) }) })

	if g.prefetchesAhead() {
		c := parameter("cRow")
		LEAQ(Mem{Base: c, Index: c, Scale: 2}, c)
		LEAQ(Mem{Base: g.c, Index: c, Scale: 2}, c)
		eachSum(c, func(_ Op, cell Mem) { PREFETCHT1(cell) })
	}

	a, b := parameter("a"), parameter("b")
	repeat(parameter("batches"), func() {
		k := parameter("k")
		whileAtLeast(k, gemmUnroll, func() {
			for i := range gemmUnroll {
				if i < max(g.width*g.bytes()/128, 1) {
					PREFETCHT1(at(g.next))
					ADDQ(argument("nextStep"), g.next)
				}
				if g.prefetchesAhead() {
					below := GP64()
					LEAQ(Mem{Base: a, Index: g.aRows.thrice, Scale: 2}, below)
					for row := i; row < spec.GemmRows; row += gemmUnroll {
						PREFETCHT1(g.aRows.row(below, row))
					}
				}
				g.step(rows, a, b)
			}
		})
		whileAtLeast(k, 1, func() { g.step(rows, a, b) })
		ADDQ(argument("aSkip"), a)
		ADDQ(argument("bSkip"), b)
	})

	eachSum(g.c, func(sum Op, cell Mem) { VMOVUPS(sum, cell) })
	LEAQ(Mem{Base: g.aRows.thrice, Index: g.aRows.thrice, Scale: 1}, a)
	ADDQ(a, argument("a"))
}

// step adds the outer product of one column of a and one row of b.
func (g gemm) step(rows int, a, b reg.GPVirtual) {
	bVectors, multiplyAdd := spec.GemmRows*g.width, VFMADD231PS
	if g.paired {
		multiplyAdd = vdpbf16ps
	}
	for col := range g.width {
		VMOVUPS(at(b).Offset(col*g.bytes()), g.vec(bVectors+col))
	}
	for row := range rows {
		factor := g.vec(bVectors + g.width + row%2)
		VBROADCASTSS(g.aRows.row(a, row), factor)
		for col := range g.width {
			multiplyAdd(g.vec(bVectors+col), factor, g.sum(row, col))
		}
	}
	ADDQ(g.aCol, a)
	ADDQ(g.bRow, b)
}
