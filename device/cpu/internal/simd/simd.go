// Package simd holds the CPU's inner loops. Each has a portable form for any
// element type, and for float32 generated assembly that is picked at start-up.
// The wrappers check every extent, so the assembly never leaves its slices.
package simd

import (
	"math/bits"
	"unsafe"

	"golang.org/x/exp/constraints"

	"github.com/eddy/eddy/ir"
)

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../stubs_amd64.go -tables ../tables_amd64.go -pkg simd

// Float is the set of types that have arithmetic kernels.
type Float = constraints.Float

// The kernels' signatures. All strides are in bytes.
type (
	gemmKernel      func(c, a, b, next *float32, m, k, cRow, aRow, aCol, bRow, batches, aSkip, bSkip, nextStep int, accumulate bool)
	mapKernel       func(dst, a, b *float32, rows, n, dstRow, aRow, bRow, aStep, bStep int, slope float32)
	foldKernel      func(dst, a, b *float32, rows, n, dstRow, aRow, bRow int)
	tapsKernel      func(dense, sparse, weight *float32, start, index *int32, outputs, n, denseRow, sparseRow int)
	poolKernel      func(dst, src *float32, spans *int32, outputs, n, pixel, first, width, rows int)
	transformKernel func(dst, src *float32, lines, vectors, dstPoint, dstLine, srcPoint, srcLine int)
)

// kernels is the assembly for one instruction set.
type kernels struct {
	lanes               int
	gemm                []gemmKernel // by the panel's width in vectors, less 1
	maps                []mapKernel  // by Func
	folds               []foldKernel // by Func
	transforms          []transformKernel
	gather, scatter     tapsKernel
	intersect           tapsKernel
	maxPool, argMaxPool poolKernel
	transpose           func(dst, src *float32, blocks, dstRow, srcRow, dstStep, srcStep int)
	maxAbs              foldKernel
	scanColumns         func(largest, nonzero, src *float32, rows, n, srcRow int)
	addProducts         func(dst, a, b *float32, terms *int, count, rows, n, dstRow, aRow, bRow int)
	adam                func(param, mean, variance, grad, factors *float32, n int)
}

// vectors is n / lanes.
func (k *kernels) vectors(n int) int { return n >> bits.TrailingZeros(uint(k.lanes)) }

// path is one instruction set's kernels. The portable path has none, and runs Go code.
type path struct {
	name    string
	kernels *kernels
	paired  *kernels // the kernels on pairs of bfloat16, if this processor runs those faster
}

var (
	paths  = append(supported(), path{name: "portable"})
	active = paths[0]
)

// Path names the instruction set in use.
func Path() string { return active.name }

// EachPath runs f on every path that this processor has, the portable one last.
// It is for tests: nothing else may run meanwhile.
func EachPath(f func(name string)) {
	defer func() { active = paths[0] }()
	for _, active = range paths {
		f(active.name)
	}
}

// assembly returns the kernels for T, or nil if the portable ones serve it.
func assembly[T ir.Number]() *kernels {
	if isFloat32 := unsafe.Sizeof(T(0)) == 4 && T(1)/2 != 0; isFloat32 {
		return active.kernels
	}
	return nil
}

// Lanes is the multiple to which [Gemm] and [Transform] need their rows padded.
func Lanes[T Float]() int {
	if fast := assembly[T](); fast != nil {
		return fast.lanes
	}
	return portableLanes
}

// Padded rounds n up to a multiple of [Lanes].
func Padded[T Float](n int) int { return (n + Lanes[T]() - 1) &^ (Lanes[T]() - 1) }

// Pitch rounds a row's length up to an odd number of cache lines, so that rows spread over all of a cache's sets.
func Pitch(n int) int { return ((n+15)/16 | 1) * 16 }

// Matrix is a strided view of a slice: element (i, j) is Data[i*Row + j*Col].
type Matrix[T any] struct {
	Data     []T
	Row, Col int
}

// Rows views data as contiguous rows that lie stride apart.
func Rows[T any](data []T, stride int) Matrix[T] { return Matrix[T]{data, stride, 1} }

// Scalar views the first element of data as a whole matrix.
func Scalar[T any](data []T) Matrix[T] { return Matrix[T]{Data: data} }

// At returns the view that starts at element (i, j).
func (m Matrix[T]) At(i, j int) Matrix[T] {
	m.Data = m.Data[i*m.Row+j*m.Col:]
	return m
}

// Transposed swaps rows and columns.
func (m Matrix[T]) Transposed() Matrix[T] { return Matrix[T]{m.Data, m.Col, m.Row} }

// pointer checks that the view has rows × cols elements, and returns the first.
func (m Matrix[T]) pointer(rows, cols int) *float32 {
	_ = m.Data[(rows-1)*m.Row+(cols-1)*m.Col]
	return first(m.Data)
}

func first[T any](data []T) *float32 { return (*float32)(unsafe.Pointer(unsafe.SliceData(data))) }
