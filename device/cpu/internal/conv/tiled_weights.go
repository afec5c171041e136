package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/device/cpu/internal/winograd"
)

func (t *tiled[T]) Pack(s *team.Scratch, weights planes[T], block tapBlock[T]) {
	half, n := takePlanes[T](s, winograd.Taps*winograd.Points, block.k.count, block.n), simd.Padded[T](block.n)
	for _, y := range t.down.filters {
		for _, x := range t.across.filters {
			for i := range y.taps.Len() {
				taps, points := t.filterLine(half, block, y, x, i)
				simd.Transform(x.algorithm().Filter, points, taps, block.k.count, n)
			}
			for j := range x.points().Len() {
				taps, points := t.filterColumn(weights, half, block.k.lo, y, x, j)
				simd.Transform(y.algorithm().Filter, points, taps, block.k.count, n)
			}
		}
	}
}

func (t *tiled[T]) Unpack(s *team.Scratch, block tapBlock[T], weights planes[T]) {
	half, n := takePlanes[T](s, winograd.Taps*winograd.Points, block.k.count, block.n), simd.Padded[T](block.n)
	for _, y := range t.down.filters {
		for _, x := range t.across.filters {
			for j := range x.points().Len() {
				taps, points := t.filterColumn(weights, half, block.k.lo, y, x, j)
				simd.Transform(y.algorithm().FilterGrad, taps, points, block.k.count, n)
			}
			for i := range y.taps.Len() {
				taps, points := t.filterLine(half, block, y, x, i)
				simd.Transform(x.algorithm().FilterGrad, taps, points, block.k.count, n)
			}
		}
	}
}

// filterLine gives both sides of the transform across line i of a filter.
// half holds the filter between its two passes: taps down, points across.
func (t *tiled[T]) filterLine(half planes[T], block tapBlock[T], y, x filter, i int) (taps, points simd.Lines[T]) {
	return block.lines((y.tap+i*y.tapStep)*t.tapsAcross+x.tap, x.tapStep), half.lines(i*winograd.Points, 0)
}

// filterColumn gives both sides of the transform down column j.
func (t *tiled[T]) filterColumn(weights, half planes[T], row int, y, x filter, j int) (taps, points simd.Lines[T]) {
	taps, points = half.lines(j, 0), weights.lines(y.first*t.across.weights+x.first+j, row)
	taps.Point, points.Point = winograd.Points*half.plane, t.across.weights*weights.plane
	return taps, points
}
