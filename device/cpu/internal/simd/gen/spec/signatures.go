// Package spec holds what the kernels of every instruction set have in common.
package spec

// The parameters of the kernels that each instruction set writes in its own way, as package simd's table declares them.
const (
	GemmParameters      = "c, a, b, next *float32, m, k, cRow, aRow, aCol, bRow, batches, aSkip, bSkip, nextStep int, accumulate bool"
	MapParameters       = "dst, a, b *float32, rows, n, dstRow, aRow, bRow, aStep, bStep int, slope float32"
	TransformParameters = "dst, src *float32, lines, vectors, dstPoint, dstLine, srcPoint, srcLine int"
	TransposeParameters = "dst, src *float32, blocks, dstRow, srcRow, dstStep, srcStep int"
)

// GemmRows is the height of the GEMM's register block.
const GemmRows = 6
