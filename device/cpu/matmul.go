package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/internal/views"
	"github.com/eddy/eddy/ir"
)

// The block of a matrix product that one task computes, and the depth of one step of it.
const blockRows, blockCols, blockDepth = 32 * simd.GemmRows, 128, 256

// matrixProducts compiles a batch of products. It returns nil unless the result's rows are contiguous, and each factor's rows or columns.
func matrixProducts[T simd.Float](p ir.MatMul, s signature) product {
	windows := s.windows(p)
	rank := len(s.out.Shape)
	shapes := [3]ir.Shape{s.out.Shape, s.in[0].Shape, s.in[1].Shape}
	var matrices [3]simd.Matrix[T] // the result's, and then the factors'
	var strides [3][]int
	for i, w := range [3]ir.Window{windows.Results[0], windows.Operands[0], windows.Operands[1]} {
		strides[i] = views.Broadcast(w, shapes[i], rank).Strides
		matrices[i] = matrixOf[T](shapes[i], strides[i])
		if i > 0 && p.Transpose[i-1] {
			matrices[i] = matrices[i].Transposed()
		}
		if matrices[i].Col != 1 && (i == 0 || matrices[i].Row != 1) {
			return nil
		}
	}
	m, n := s.out.Shape[rank-2], s.out.Shape[rank-1]
	k := shapes[1][len(shapes[1])-2:].Size() / m
	batch := loops(s.out.Shape[:rank-2], strides[:]...)
	// Matrices that lie one below the other and meet the same right factor are one tall matrix, for which that is packed once.
	if last := len(batch) - 1; last >= 0 && batch[last].strides[2] == 0 {
		y, a, apart := &matrices[0], &matrices[1], batch[last].strides
		if m == 1 && a.Col == 1 {
			y.Row, a.Row = apart[0], apart[1]
		}
		if apart[0] == m*y.Row && apart[1] == m*a.Row {
			m *= batch[last].count
			batch = batch[:last]
		}
	}
	rounded := rounds[T](s) && min(m, n, k) >= simd.WorthRounding
	return func(c *call, done team.BlockFunc) {
		down, across := intmath.CeilDiv(m, blockRows), intmath.CeilDiv(n, blockCols)
		if count(batch)*down*across < c.Size() {
			down = min(c.Size(), intmath.CeilDiv(m, 2*simd.GemmRows))
		}
		height := intmath.CeilDiv(intmath.CeilDiv(m, down), simd.GemmRows) * simd.GemmRows
		down = intmath.CeilDiv(m, height)
		c.Range(count(batch)*down*across, max(height*min(n, blockCols)*k/32, 1), func(s *team.Scratch, lo, hi int) {
			for block := lo; block < hi; block++ {
				at, row, col := locate(batch, block/down/across), block/across%down*height, block%across*blockCols
				a, b, stride := matrices[1], matrices[2], matrices[0].Row
				a.Data, b.Data = operand[T](c, 0)[at[1]:], operand[T](c, 1)[at[2]:]
				y := team.Block{Offset: at[0] + row*stride + col, Stride: stride, Rows: min(height, m-row), Cols: min(blockCols, n-col)}
				multiply(s, simd.Rows(result[T](c)[y.Offset:], stride), a.At(row, 0), b.At(0, col), y.Rows, y.Cols, k, rounded)
				done.Call(s, y)
			}
		})
	}
}

// matrixOf describes the last two axes of a tensor. An axis of length 1 gets the stride that it would have in a dense one.
func matrixOf[T simd.Float](shape ir.Shape, strides []int) simd.Matrix[T] {
	rows, cols := shape[len(shape)-2], shape[len(shape)-1]
	m := simd.Matrix[T]{Row: strides[len(strides)-2], Col: strides[len(strides)-1]}
	if cols == 1 {
		m.Col = 1
	}
	if rows == 1 {
		m.Row = cols * m.Col
	}
	return m
}
