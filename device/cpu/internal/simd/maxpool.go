package simd

import (
	"math"

	"github.com/eddy/eddy/ir"
)

// PoolRow is one row of windows over a channels-last image. Its spans must lie in the image.
type PoolRow[T Float] struct {
	Image           []T
	Width, Channels int
	Rows            ir.Span
	Cols            ir.Spans
}

// Max writes each window's first NaN, or else its maximum.
func (p PoolRow[T]) Max(dst []T) {
	dst = dst[:len(p.Cols)*p.Channels]
	if fast := assembly[T](); fast != nil {
		p.run(fast.maxPool, first(dst))
		return
	}
	for i := range dst {
		dst[i] = p.Image[p.winner(i)*p.Channels+i%p.Channels]
	}
}

// ArgMax writes the index, h*Width + w, of the first pixel that holds what [PoolRow.Max] writes.
func (p PoolRow[T]) ArgMax(dst []int32) {
	dst = dst[:len(p.Cols)*p.Channels]
	if fast := assembly[T](); fast != nil {
		p.run(fast.argMaxPool, first(dst))
		return
	}
	for i := range dst {
		dst[i] = int32(p.winner(i))
	}
}

func (p PoolRow[T]) run(kernel poolKernel, dst *float32) {
	kernel(dst, Rows(p.Image, p.Channels).pointer(int(p.Rows.Hi)*p.Width, p.Channels), &p.Cols[0].Lo,
		len(p.Cols), p.Channels, 4*p.Channels, int(p.Rows.Lo)*p.Width, p.Width, int(p.Rows.Hi-p.Rows.Lo))
}

// winner finds the index of the pixel that gives element i of the row.
func (p PoolRow[T]) winner(i int) int {
	cols, plane := p.Cols[i/p.Channels], p.Image[i%p.Channels:]
	best := int(p.Rows.Lo)*p.Width + int(cols.Lo)
	for y := int(p.Rows.Lo); y < int(p.Rows.Hi); y++ {
		for at := y*p.Width + int(cols.Lo); at < y*p.Width+int(cols.Hi); at++ {
			x := plane[at*p.Channels]
			if math.IsNaN(float64(x)) {
				return at
			}
			if x > plane[best*p.Channels] {
				best = at
			}
		}
	}
	return best
}
