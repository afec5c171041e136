package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// The block of a matrix product that one task computes, and the depth of one step of it.
const blockRows, blockCols, blockDepth = 32 * simd.GemmRows, 128, 256

func matMul[T simd.Float](p ir.MatMul, s signature) kernel {
	run := matrixProducts[T](p, s)
	return func(c *call) { run(c, nil) }
}

// matrixProducts compiles a batch of products. The function that it returns tells done, which may be nil, of each block of the result.
func matrixProducts[T simd.Float](p ir.MatMul, s signature) func(c *call, done team.BlockFunc) {
	split := len(s.out.Shape) - 2
	m, n := s.out.Shape[split], s.out.Shape[split+1]
	var matrices [2]simd.Matrix[T]
	var sizes [2]int
	strides := [][]int{s.out.Shape[:split].Strides()}
	for i, t := range s.in {
		own := len(t.Shape) - 2
		strides, sizes[i] = append(strides, broadcastStrides(t.Shape[:own], split)), t.Shape[own:].Size()
		if matrices[i] = simd.Rows[T](nil, t.Shape[own+1]); p.Transpose[i] {
			matrices[i] = matrices[i].Transposed()
		}
	}
	batch, k := loops(s.out.Shape[:split], strides...), sizes[0]/m
	rounded := rounds[T](s) && min(m, n, k) >= simd.WorthRounding
	return func(c *call, done team.BlockFunc) {
		down, across := team.CeilDiv(m, blockRows), team.CeilDiv(n, blockCols)
		if count(batch)*down*across < c.Size() {
			down = min(c.Size(), team.CeilDiv(m, 2*simd.GemmRows))
		}
		height := team.CeilDiv(team.CeilDiv(m, down), simd.GemmRows) * simd.GemmRows
		down = team.CeilDiv(m, height)
		c.Range(count(batch)*down*across, max(height*min(n, blockCols)*k/32, 1), func(s *team.Scratch, lo, hi int) {
			for block := lo; block < hi; block++ {
				at, row, col := locate(batch, block/down/across), block/across%down*height, block%across*blockCols
				a, b := matrices[0], matrices[1]
				a.Data, b.Data = operand[T](c, 0)[at[1]*sizes[0]:], operand[T](c, 1)[at[2]*sizes[1]:]
				y := team.Block{Offset: (at[0]*m+row)*n + col, Stride: n, Rows: min(height, m-row), Cols: min(blockCols, n-col)}
				multiply(s, simd.Rows(result[T](c)[y.Offset:], n), a.At(row, 0), b.At(0, col), y.Rows, y.Cols, k, rounded)
				done.Call(s, y)
			}
		})
	}
}
