package main

import "github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"

// emitTranspose emits the kernel that transposes a strip of 8×8 blocks, each as four squares of 4×4.
func emitTranspose() []spec.Entry {
	name := function("transpose", spec.TransposeParameters, func() {
		dst, dstRow, dstStep := parameter("dst"), parameter("dstRow"), parameter("dstStep")
		src, srcRow, srcStep := parameter("src"), parameter("srcRow"), parameter("srcStep")
		repeat(parameter("blocks"), func() {
			var squares [2][2]vec
			in, out := copied(src), copied(dst)
			for down := range squares {
				left, right := newBank(lanes), newBank(lanes)
				for i := range lanes {
					loadPair(left.at(i), right.at(i), at(in, 0))
					in.add(srcRow)
				}
				squares[down] = [2]vec{left, right}
			}
			for across := range squares {
				upper, lower := squares[0][across], squares[1][across]
				scoped(func() {
					transposeSquare(upper)
					transposeSquare(lower)
				})
				for i := range lanes {
					storePair(upper.at(i), lower.at(i), at(out, 0))
					out.add(dstRow)
				}
			}
			dst.add(dstStep)
			src.add(srcStep)
		})
	})
	return []spec.Entry{{Field: "transpose", Value: name}}
}

// transposeSquare transposes a bank of four rows in place.
func transposeSquare(rows vec) {
	pairs := newBank(lanes)
	for i := 0; i < lanes; i += 2 {
		trn1.on(pairs.at(i), rows.at(i), rows.at(i+1))
		trn2.on(pairs.at(i+1), rows.at(i), rows.at(i+1))
	}
	for i := range 2 {
		trn1Pairs.on(rows.at(i), pairs.at(i), pairs.at(i+2))
		trn2Pairs.on(rows.at(i+2), pairs.at(i), pairs.at(i+2))
	}
}
