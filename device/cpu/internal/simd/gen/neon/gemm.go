package main

import (
	"fmt"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// gemmWidth is the number of vectors in a row of the register block.
const gemmWidth = 4

// emitGemm emits one kernel for each width of panel, from one vector up.
func emitGemm() []spec.Entry {
	var names []string
	for width := 1; width <= gemmWidth; width++ {
		names = append(names, function(fmt.Sprint("gemm", width), spec.GemmParameters, func() {
			g := gemm{
				width: width, c: parameter("c"), a: parameter("a"), next: parameter("next"), nextStep: parameter("nextStep"),
				cRow: parameter("cRow"), aRows: newStrided("aRow", spec.GemmRows+1), aCol: parameter("aCol"), bRow: parameter("bRow"),
			}
			m := parameter("m")
			whileAtLeast(m, spec.GemmRows, func() {
				g.block(spec.GemmRows)
				g.a.add(g.aRows[spec.GemmRows-1])
			})
			for rows := 1; rows < spec.GemmRows; rows++ {
				ifEqual(m, rows, func() { g.block(rows) })
			}
		}))
	}
	return []spec.Entry{{Field: "gemm", Value: spec.List("gemmKernel", names)}}
}

type gemm struct {
	width                                  int
	c, a, next, nextStep, cRow, aCol, bRow reg
	aRows                                  strided
}

// block computes some rows of the panel in registers, and moves c on to the next.
func (g gemm) block(rows int) {
	row, accumulate := whole(g.width), newReg()
	sums := make([]vec, rows)
	for i := range sums {
		sums[i] = row.bank()
	}
	eachRow := func(c reg, transfer func(vec, reg)) {
		for _, sum := range sums {
			transfer(sum, c)
			c.add(g.cRow)
		}
	}
	emit("MOVBU %s, %s", argument("accumulate"), accumulate)
	ifZero(accumulate, func() {
		for _, sum := range sums {
			row.do(zero, sum)
		}
	}, func() { eachRow(copied(g.c), row.load) })

	s := sweep{g, sums, copied(g.a), parameter("b")}
	repeat(parameter("batches"), func() {
		k := parameter("k")
		ifEqual(g.aCol, 4, func() { whileAtLeast(k, lanes, s.alongRows) })
		ifEqual(g.aRows[0], 4, func() { whileAtLeast(k, lanes, s.alongColumns) })
		whileAtLeast(k, 1, s.byElements)
		for i, cursor := range []reg{s.aCursor, s.b} {
			emit("MOVD %s, %s", argument([]string{"aSkip", "bSkip"}[i]), k)
			cursor.add(k)
		}
	})

	eachRow(g.c, row.store)
}

// sweep is a block's loop over k. It has three ways to read a, which all sum in the same order.
type sweep struct {
	gemm
	sums       []vec
	aCursor, b reg
}

// element is where an element of a lies in the registers.
type element struct {
	vec
	lane int
}

// alongRows takes four steps, with a vector from each of a's contiguous rows.
func (s sweep) alongRows() {
	s.prefetch()
	rows := s.loadRows(lanes)
	s.aCursor.add(immediate(vectorBytes))
	for lane := range lanes {
		s.step(func(row int) element { return element{rows.at(row), lane} })
	}
}

// alongColumns takes four steps, each with a contiguous column of a, read in the widest pieces that fit.
func (s sweep) alongColumns() {
	s.prefetch()
	for range lanes {
		scoped(func() {
			var column []element
			for _, piece := range []int{lanes, 2, 1} {
				if len(column)+piece > len(s.sums) {
					continue
				}
				v := newVec()
				load(v, at(s.aCursor, 4*len(column)), piece)
				for lane := range piece {
					column = append(column, element{v, lane})
				}
			}
			s.aCursor.add(s.aCol)
			s.step(func(row int) element { return column[row] })
		})
	}
}

// byElements takes one step, whatever a's strides.
func (s sweep) byElements() {
	rows := s.loadRows(1)
	s.aCursor.add(s.aCol)
	s.step(func(row int) element { return element{rows.at(row), 0} })
}

func (s sweep) loadRows(elements int) vec {
	rows := newBank(len(s.sums))
	for row := range s.sums {
		s.aRows.load(rows.at(row), s.aCursor, row, elements)
	}
	return rows
}

// step adds the outer product of a column of a and the next row of b. That row
// comes two vectors at a time, since the largest block leaves only two registers free.
func (s sweep) step(column func(row int) element) {
	for col := 0; col < s.width; col += 2 {
		scoped(func() {
			part := whole(min(2, s.width-col))
			b := part.bank()
			if address := at(s.b, col*vectorBytes); part.vectors == 2 {
				loadPair(b.at(0), b.at(1), address)
			} else {
				load(b, address, lanes)
			}
			for row, sum := range s.sums {
				factor := column(row)
				for i := range part.vectors {
					fmlaLane(factor.lane).on(sum.at(col+i), b.at(i), factor.vec)
				}
			}
		})
	}
	s.b.add(s.bRow)
}

func (g gemm) prefetch() {
	emit("PRFM (%s), PLDL2KEEP", g.next)
	g.next.add(g.nextStep)
}
