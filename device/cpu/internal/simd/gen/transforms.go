package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// emitTransforms emits straight-line code for each of Winograd's matrices.
func emitTransforms(s isa) []spec.Entry {
	var names []string
	for id, t := range spec.Transforms() {
		names = append(names, s.function(fmt.Sprint("transform", id), spec.TransformParameters))
		emitTransform(s, t)
		finish()
	}
	return []spec.Entry{{Field: "transforms", Value: spec.List("transformKernel", names)}}
}

func emitTransform(s isa, t spec.Transform) {
	even, odd, result := s.vec(t.Inputs), s.vec(t.Inputs+1), s.vec(t.Inputs+2)
	factors := loadFactors(s, t.Factors, t.Inputs+3)
	dstPoints, srcPoints := newStrided(argument("dstPoint")), newStrided(argument("srcPoint"))
	dstLine, srcLine := parameter("dst"), parameter("src")
	repeat(argument("lines"), func() {
		dst, src := copied(dstLine), copied(srcLine)
		repeat(parameter("vectors"), func() {
			for col := range t.Inputs {
				VMOVUPS(srcPoints.row(src, col), s.vec(col))
			}
			for _, col := range t.Paired {
				VSUBPS(s.vec(col+1), s.vec(col), result)
				VADDPS(s.vec(col+1), s.vec(col), s.vec(col))
				VMOVAPS(result, s.vec(col+1))
			}
			for _, step := range t.Steps {
				if step.Odd == nil {
					factors.combine(s, step.Even, result)
					VMOVUPS(result, dstPoints.row(dst, step.Output))
					continue
				}
				factors.combine(s, step.Even, even)
				factors.combine(s, step.Odd, odd)
				VADDPS(odd, even, result)
				VMOVUPS(result, dstPoints.row(dst, step.Output))
				VSUBPS(odd, even, result)
				VMOVUPS(result, dstPoints.row(dst, step.Output+1))
			}
			ADDQ(U8(s.bytes()), dst)
			ADDQ(U8(s.bytes()), src)
		})
		ADDQ(argument("dstLine"), dstLine)
		ADDQ(argument("srcLine"), srcLine)
	})
}

// factors finds a coefficient's magnitude: in a register if there were enough, and otherwise in memory.
type factors map[float64]Op

func loadFactors(s isa, magnitudes []float64, register int) factors {
	f := factors{}
	for _, v := range magnitudes {
		f[v] = constant(v)
		if register < s.registers {
			VMOVUPS(f[v], s.vec(register))
			f[v] = s.vec(register)
			register++
		}
	}
	return f
}

// combine sets dst to the sum of the terms.
func (f factors) combine(s isa, terms []spec.Term, dst Op) {
	if terms[0].Coefficient < 0 {
		s.zero(dst)
	}
	for i, term := range terms {
		switch x, v := s.vec(term.Input), term.Coefficient; {
		case i == 0 && v == 1:
			VMOVAPS(x, dst)
		case i == 0 && v > 0:
			VMULPS(f[v], x, dst)
		case v == 1:
			VADDPS(x, dst, dst)
		case v == -1:
			VSUBPS(x, dst, dst)
		case v > 0:
			VFMADD231PS(f[v], x, dst)
		default:
			VFNMADD231PS(f[-v], x, dst)
		}
	}
}
