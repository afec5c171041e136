// Package spec holds what the kernels of every instruction set have in common.
package spec

// The kernels' parameters, as package simd's table declares them.
const (
	GemmParameters      = "c, a, b, next *float32, m, k, cRow, aRow, aCol, bRow, batches, aSkip, bSkip, nextStep int, accumulate bool"
	MapParameters       = "dst, a, b *float32, rows, n, dstRow, aRow, bRow, aStep, bStep int, slope float32"
	FoldParameters      = "dst, a, b *float32, rows, n, dstRow, aRow, bRow int"
	TapsParameters      = "dense, sparse, weight *float32, start, index *int32, outputs, n, denseRow, sparseRow int"
	PoolParameters      = "dst, src *float32, spans *int32, outputs, n, pixel, first, width, rows int"
	TransformParameters = "dst, src *float32, lines, vectors, dstPoint, dstLine, srcPoint, srcLine int"
	TransposeParameters = "dst, src *float32, blocks, dstRow, srcRow, dstStep, srcStep int"
	WeighParameters     = "dst, a, b *float32, terms *int, count, rows, n, dstRow, aRow, bRow int"
	AdamParameters      = "param, mean, variance, grad, factors *float32, n int"
)

// GemmRows is the height of the GEMM's register block.
const GemmRows = 6
