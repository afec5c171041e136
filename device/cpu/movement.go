package cpu

import (
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/device/internal/loopnest"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/internal/views"
	"github.com/eddy/eddy/ir"
)

// byteGrain is how many bytes a plain copy moves in one task.
const byteGrain = 64 << 10

func copyBytes(c *call, dst, src []byte) {
	c.For(intmath.CeilDiv(len(dst), byteGrain), func(_ *team.Scratch, task int) {
		copy(dst[task*byteGrain:], src[task*byteGrain:min((task+1)*byteGrain, len(src))])
	})
}

func clearBytes(c *call, dst []byte) {
	c.For(intmath.CeilDiv(len(dst), byteGrain), func(_ *team.Scratch, task int) {
		clear(dst[task*byteGrain : min((task+1)*byteGrain, len(dst))])
	})
}

// copier returns the function that copies a shape's worth of elements between two strided tensors.
func copier[T ir.Number](shape ir.Shape, dstStrides, srcStrides []int) func(c *call, dst, src []T) {
	n := newNest(loops(shape, dstStrides, srcStrides))
	return func(c *call, dst, src []T) {
		n.each(c.Team, team.Grain, func(_ *team.Scratch, at offsets, rows, cols int) {
			simd.Copy(view(&n, dst, at, 0), view(&n, src, at, 1), rows, cols)
		})
	}
}

func broadcast[T ir.Number](s signature) kernel {
	shape := s.out.Shape
	move := copier[T](shape, shape.Strides(), loopnest.BroadcastStrides(s.in[0].Shape, len(shape)))
	return func(c *call) { move(c, result[T](c), operand[T](c, 0)) }
}

// stridedCopy copies between two windows.
func stridedCopy[T ir.Number](s signature) kernel {
	if !s.in[0].Equal(s.out) {
		return nil
	}
	move := copier[T](s.out.Shape, s.strided.Results[0].Strides, s.strided.Operands[0].Strides)
	return func(c *call) { move(c, result[T](c), operand[T](c, 0)) }
}

func crop[T ir.Number](p ir.Crop, s signature) kernel {
	windows := s.windows(p)
	box := views.Cropped(ir.Window{Strides: windows.Operands[0].Strides}, p.Box)
	move := copier[T](s.out.Shape, windows.Results[0].Strides, box.Strides)
	return func(c *call) { move(c, result[T](c), operand[T](c, 0)[box.Offset:]) }
}

func embed[T ir.Number](p ir.Embed, s signature) kernel {
	box := views.Cropped(ir.Dense(s.out.Shape), p.Box)
	move := copier[T](s.in[0].Shape, box.Strides, s.in[0].Shape.Strides())
	return func(c *call) {
		clearBytes(c, c.out)
		move(c, result[T](c)[box.Offset:], operand[T](c, 0))
	}
}

// concat writes each block of the result once, from all the operands, so that no cache line is fetched twice.
func concat[T ir.Number](p ir.Concat, s signature) kernel {
	rows, width := s.out.Shape[:p.Axis].Size(), s.out.Shape[p.Axis:].Size()
	return func(c *call) {
		if width > byteGrain && rows < c.Size() {
			at := c.out
			for row := range rows {
				for _, part := range c.in {
					n := len(part) / rows
					copyBytes(c, at[:n], part[row*n:][:n])
					at = at[n:]
				}
			}
			return
		}
		c.Range(rows, width, func(_ *team.Scratch, lo, hi int) {
			col := 0
			for i := range c.in {
				part := operand[T](c, i)
				n := len(part) / rows
				simd.Copy(simd.Rows(result[T](c), width).At(lo, col), simd.Rows(part[lo*n:], n), hi-lo, n)
				col += n
			}
		})
	}
}

func transpose[T ir.Number](p ir.Transpose, s signature) kernel {
	shape := s.out.Shape
	windows := s.windows(p)
	if !windows.Results[0].IsDense(shape) {
		return nil
	}
	dstStrides, srcStrides := shape.Strides(), views.Transposed(windows.Operands[0], p).Strides
	list := loops(shape, dstStrides, srcStrides)
	last := len(list) - 1
	contiguous := slices.IndexFunc(list, func(l loop) bool { return l.strides[1] == 1 })
	if contiguous == last {
		move := copier[T](shape, dstStrides, srcStrides)
		return func(c *call) { move(c, result[T](c), operand[T](c, 0)) }
	}
	// The rows of the nest are contiguous in the operand, and its columns in the result.
	n := nest{slices.Delete(slices.Clone(list[:last]), contiguous, contiguous+1), list[contiguous], list[last]}
	width := max(64, team.Grain/n.rows.count)
	return func(c *call) {
		dst, src := result[T](c), operand[T](c, 0)
		n.each(c.Team, width, func(_ *team.Scratch, at offsets, rows, cols int) {
			simd.Transpose(view(&n, dst, at, 0), view(&n, src, at, 1).Transposed(), cols, rows)
		})
	}
}
