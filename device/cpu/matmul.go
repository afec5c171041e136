package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// The block of a matrix product that one task computes, and the depth of one step of it.
const blockRows, blockCols, blockDepth = 32 * simd.GemmRows, 128, 256

func matMul[T simd.Float](p ir.MatMul, s signature) kernel {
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
	return func(c *call) {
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
				y := simd.Rows(result[T](c)[at[0]*m*n:], n).At(row, col)
				s.Scope(func() {
					multiply(s, y, a.At(row, 0), b.At(0, col), min(height, m-row), min(blockCols, n-col), k, rounded)
				})
			}
		})
	}
}

// multiply computes one block. It packs what the kernel would otherwise read at long strides.
func multiply[T simd.Float](s *team.Scratch, y, a, b simd.Matrix[T], m, n, k int, rounded bool) {
	take := func(rows, cols int) simd.Matrix[T] {
		return simd.Rows(team.Take[T](s, rows*simd.Pitch(cols)), simd.Pitch(cols))
	}
	depth := min(k, blockDepth)
	sums, packedA, packedB := take(m, n), take(depth, m), take(depth, n)
	for at := 0; at < k; at += depth {
		left, right, depth := a.At(0, at), b.At(at, 0), min(depth, k-at)
		if left.Col != 1 && !rounded {
			simd.Copy(packedA, left.Transposed(), depth, m)
			left = packedA.Transposed()
		}
		switch {
		case right.Col != 1:
			simd.Transpose(packedB, right.Transposed(), n, depth)
			right = packedB
		case m > simd.GemmRows && !rounded || n != simd.Padded[T](n):
			simd.Copy(packedB, right, depth, n)
			right = packedB
		}
		simd.GemmRounded(s, rounded, sums, left, right, m, simd.Padded[T](n), depth, at > 0, nil)
	}
	simd.Copy(y, sums, m, n)
}
