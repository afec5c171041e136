package main

import (
	"fmt"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// emitTransforms emits straight-line code for each of Winograd's matrices.
func emitTransforms() []spec.Entry {
	var names []string
	for id, t := range spec.Transforms() {
		names = append(names, function(fmt.Sprint("transform", id), spec.TransformParameters, func() { emitTransform(t) }))
	}
	return []spec.Entry{{Field: "transforms", Value: spec.List("transformKernel", names)}}
}

func emitTransform(t spec.Transform) {
	dstPoints, srcPoints := newStrided("dstPoint", t.Outputs), newStrided("srcPoint", t.Inputs)
	dstLine, srcLine, dstStride, srcStride := parameter("dst"), parameter("src"), parameter("dstLine"), parameter("srcLine")
	repeat(parameter("lines"), func() {
		dst, src := copied(dstLine), copied(srcLine)
		repeat(parameter("vectors"), func() {
			inputs := make([]vec, t.Inputs)
			for i := range inputs {
				inputs[i] = newVec()
				srcPoints.load(inputs[i], src, i, lanes)
			}
			for _, i := range t.Paired {
				inputs[i], inputs[i+1] = butterfly(inputs[i], inputs[i+1])
			}
			for _, step := range t.Steps {
				scoped(func() {
					result := combine(inputs, step.Even)
					if step.Odd != nil {
						var next vec
						result, next = butterfly(result, combine(inputs, step.Odd))
						dstPoints.store(next, dst, step.Output+1)
					}
					dstPoints.store(result, dst, step.Output)
				})
			}
			dst.add(immediate(vectorBytes))
			src.add(immediate(vectorBytes))
		})
		dstLine.add(dstStride)
		srcLine.add(srcStride)
	})
}

func butterfly(x, y vec) (sum, difference vec) {
	sum, difference = newVec(), newVec()
	fadd.on(sum, x, y)
	fsub.on(difference, x, y)
	return sum, difference
}

// combine returns a register that holds the sum of the terms. It may be an input's.
func combine(inputs []vec, terms []spec.Term) vec {
	dst, sum := newVec(), inputs[terms[0].Input]
	if v := terms[0].Coefficient; v != 1 {
		fmul.on(dst, sum, constant(v))
		sum = dst
	}
	for _, term := range terms[1:] {
		switch x, v := inputs[term.Input], term.Coefficient; {
		case v == 1:
			fadd.on(dst, sum, x)
		case v == -1:
			fsub.on(dst, sum, x)
		case v > 0:
			move(dst, sum)
			fmla.on(dst, x, constant(v))
		default:
			move(dst, sum)
			fmls.on(dst, x, constant(-v))
		}
		sum = dst
	}
	return sum
}
