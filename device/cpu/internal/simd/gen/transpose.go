package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

// emitTranspose emits the kernel that transposes a strip of 8×8 blocks. Both instruction sets use it.
func emitTranspose() string {
	name := avx2.function("transpose", spec.TransposeParameters)
	dst, src := parameter("dst"), parameter("src")
	dstRows, srcRows := newStrided(argument("dstRow")), newStrided(argument("srcRow"))
	repeat(parameter("blocks"), func() {
		lower, out := GP64(), copied(dst)
		LEAQ(srcRows.row(src, 4), lower)
		for half := range 2 { // four columns at a time, with rows i and i+4 in one register
			for i := range 4 {
				VMOVUPS(srcRows.row(src, i).Offset(16*half), xmm(i))
				VINSERTF128(U8(1), srcRows.row(lower, i).Offset(16*half), ymm(i), ymm(i))
			}
			VUNPCKLPS(ymm(1), ymm(0), ymm(4))
			VUNPCKHPS(ymm(1), ymm(0), ymm(5))
			VUNPCKLPS(ymm(3), ymm(2), ymm(6))
			VUNPCKHPS(ymm(3), ymm(2), ymm(7))
			for i := range 2 {
				VUNPCKLPD(ymm(6+i), ymm(4+i), ymm(0))
				VMOVUPS(ymm(0), dstRows.row(out, 2*i))
				VUNPCKHPD(ymm(6+i), ymm(4+i), ymm(1))
				VMOVUPS(ymm(1), dstRows.row(out, 2*i+1))
			}
			if half == 0 {
				LEAQ(dstRows.row(out, 4), out)
			}
		}
		ADDQ(argument("dstStep"), dst)
		ADDQ(argument("srcStep"), src)
	})
	finish()
	return name
}
