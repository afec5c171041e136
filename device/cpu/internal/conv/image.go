package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// image is some channels of a batch of images.
type image[T simd.Float] struct {
	ir.Images
	data     []T // from the first of those channels on
	channels int
}

func newImage[T simd.Float](shape ir.Images, data []T, channels span) image[T] {
	return image[T]{shape, data[channels.lo:], channels.count}
}

func (im image[T]) offset(n, y, x int) int { return ((n*im.H+y)*im.W + x) * im.C }

// pixels views every step-th pixel of a row, from x on.
func (im image[T]) pixels(n, y, x, step int) simd.Matrix[T] {
	return simd.Rows(im.data[im.offset(n, y, x):], step*im.C)
}

// read copies count pixels of a row, step apart, with zeros for those outside the image.
func (im image[T]) read(dst simd.Matrix[T], n, y, x, step, count int) {
	lo, hi := inside(x, step, count, im.W)
	if y < 0 || y >= im.H || lo == hi {
		simd.Clear(dst, count, im.channels)
		return
	}
	simd.Copy(dst.At(lo, 0), im.pixels(n, y, x+lo*step, step), hi-lo, im.channels)
	clearOutside(dst, lo, hi, count, im.channels)
}

// contiguous returns count whole pixels of a row. If some are outside the image, it returns a copy in buffer with zeros for those.
func (im image[T]) contiguous(buffer []T, n, y, x, count int) []T {
	lo, hi := inside(x, 1, count, im.W)
	buffer = buffer[:count*im.C]
	if y < 0 || y >= im.H || lo == hi {
		clear(buffer)
		return buffer
	}
	within := im.data[im.offset(n, y, x+lo):][:(hi-lo)*im.C]
	if hi-lo == count {
		return within
	}
	clear(buffer[:lo*im.C])
	copy(buffer[lo*im.C:], within)
	clear(buffer[hi*im.C:])
	return buffer
}

// clearOutside clears the rows, of count, that are not from lo up to hi.
func clearOutside[T simd.Float](m simd.Matrix[T], lo, hi, count, n int) {
	simd.Clear(m, lo, n)
	if hi < count {
		simd.Clear(m.At(hi, 0), count-hi, n)
	}
}

// inside finds the i below count for which start + i*step lies within a length.
func inside(start, step, count, length int) (lo, hi int) {
	if start < 0 {
		lo = min(intmath.CeilDiv(-start, step), count)
	}
	hi = count
	if start+(count-1)*step >= length {
		hi = intmath.CeilDiv(max(length-start, 0), step)
	}
	return lo, max(lo, hi)
}
