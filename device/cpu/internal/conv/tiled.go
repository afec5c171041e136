package conv

import (
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/device/cpu/internal/winograd"
)

// tiled is Winograd's lowering. It has a row for each tile of 4×4 positions, and a plane
// for each pair of points, one down and one across.
type tiled[T simd.Float] struct {
	*problem
	down, across tiling
}

// stripElements bounds a line of a strip of tiles, so that it stays in the nearest cache between the two passes.
const stripElements = 1024

func newTiled[T simd.Float](p *problem) (*tiled[T], bool) {
	down, okDown := newTiling(p.axes[0])
	across, okAcross := newTiling(p.axes[1])
	return &tiled[T]{p, down, across}, okDown && okAcross
}

func (t *tiled[T]) Plan() productPlan {
	o := productPlan{
		rows:    t.src.N * len(t.down.starts) * len(t.across.starts),
		sources: t.down.sources * t.across.sources, sums: t.down.sums * t.across.sums, depth: 1, moves: 3,
	}
	strips := t.src.N * len(t.down.starts) * max(min(t.across.spacing, t.across.positions), len(t.across.starts)/t.longestStrip(max(t.k, t.n)))
	o.calls = strips * 2 * winograd.Points * (len(t.down.windows)*len(t.across.windows) + len(t.down.outputs)*len(t.across.outputs))
	for _, y := range t.down.products() {
		for _, x := range t.across.products() {
			o.products = append(o.products, product{y.a*t.across.sources + x.a, y.b*t.across.weights + x.b, y.c*t.across.sums + x.c, 1})
		}
	}
	slices.SortStableFunc(o.products, func(p, q product) int { return p.c - q.c })
	return o
}

// strip is some tiles side by side: the first one's row in the planes, its image and its position.
type strip struct{ row, n, y, x, tiles int }

func (*tiled[T]) longestStrip(channels int) int {
	return max(stripElements/(winograd.Outputs*simd.Padded[T](channels)), 2)
}

func (t *tiled[T]) eachStrip(s *team.Scratch, rows span, channels int, f func(strip)) {
	longest := t.longestStrip(channels)
	limit := func(col int) int { return min(t.across.run[col], longest) }
	eachRun(rows, len(t.down.starts), len(t.across.starts), limit, func(row, n, line, col, count int) {
		s.Scope(func() { f(strip{row, n, t.down.starts[line], t.across.starts[col], count}) })
	})
}

func (t *tiled[T]) EachPositions(rows span, f func(positionRun)) {
	limit := func(col int) int { return t.across.run[col] }
	eachRun(rows, len(t.down.starts), len(t.across.starts), limit, func(_, n, line, col, count int) {
		for i := range winograd.Outputs {
			f(positionRun{n, t.down.starts[line] + i*t.down.spacing, t.across.starts[col], t.across.spacing, count * winograd.Outputs})
		}
	})
}

func (t *tiled[T]) Gather(s *team.Scratch, sources planes[T], src image[T], rows span) {
	t.eachStrip(s, rows, src.channels, func(at strip) {
		for _, y := range t.down.windows {
			for _, x := range t.across.windows {
				cells := func(axis *tiling, w window, position int) expansion {
					start := position*axis.srcStep + w.offset + w.points().Lo*axis.reach
					return expansion{w.algorithm().Input, start, axis.reach, w.points().Len(), w.points().Len()}
				}
				into := sources.from(y.first*t.across.sources+x.first, 0, 0)
				s.Scope(func() { expand(s, into, t.across.sources, src, at, cells(&t.down, y, at.y), cells(&t.across, x, at.x)) })
			}
		}
	})
}

func (t *tiled[T]) GatherSums(s *team.Scratch, sums planes[T], dst image[T], rows span) {
	cells := func(axis *tiling, position int) expansion {
		output := axis.outputs[0]
		return expansion{output.algorithm().OutputGrad, position, axis.spacing, winograd.Outputs, output.points().Len()}
	}
	t.eachStrip(s, rows, dst.channels, func(at strip) {
		expand(s, sums, t.across.sums, dst, at, cells(&t.down, at.y), cells(&t.across, at.x))
	})
}

// expansion is the transform of a tile's cells to points, along one axis.
type expansion struct {
	transform          winograd.Transform
	start, step, cells int
	points             int
}

// expand transforms a strip of tiles into planes. Point (i, j) goes to plane i*across + j.
// The first pass runs down whole columns, which neighbouring tiles share.
func expand[T simd.Float](s *team.Scratch, into planes[T], across int, im image[T], at strip, y, x expansion) {
	n, cols := simd.Padded[T](im.channels), (at.tiles-1)*winograd.Outputs+x.cells
	half := takePlanes[T](s, y.points, cols, n)
	lo, hi := inside(x.start, x.step, cols, im.W)
	if lo < hi {
		left, bottom := x.start+lo*x.step, y.start+(y.cells-1)*y.step
		columns := simd.Lines[T]{Data: im.data, Offset: im.offset(at.n, y.start, left), Point: y.step * im.W * im.C, Line: x.step * im.C}
		// Reading whole vectors runs on into the next pixel, which is harmless while there is one.
		if y.start < 0 || bottom >= im.H || im.offset(at.n, bottom, x.start+(hi-1)*x.step)+n > len(im.data) {
			padded := takePlanes[T](s, y.cells, hi-lo, n)
			for i := range y.cells {
				im.read(padded.matrix(i, 0), at.n, y.start+i*y.step, left, x.step, hi-lo)
			}
			columns = padded.lines(0, 0)
		}
		simd.Transform(y.transform, half.lines(0, lo), columns, hi-lo, n)
	}
	for i := range y.points {
		clearOutside(half.matrix(i, 0), lo, hi, cols, n)
		simd.Transform(x.transform, into.lines(i*across, at.row), tilesOf(half, i), at.tiles, n)
	}
}

// tilesOf views the rows of one plane as the cells of tiles.
func tilesOf[T simd.Float](p planes[T], plane int) simd.Lines[T] {
	return simd.Lines[T]{Data: p.data, Offset: plane * p.plane, Point: p.row, Line: winograd.Outputs * p.row}
}

func (t *tiled[T]) Scatter(s *team.Scratch, dst image[T], sums planes[T], rows span, finish epilogue[T]) {
	n := simd.Padded[T](dst.channels)
	down, across := t.down.spacing*t.down.dstStep, t.across.spacing*t.across.dstStep
	t.eachStrip(s, rows, dst.channels, func(at strip) {
		half := takePlanes[T](s, winograd.Points, at.tiles*winograd.Outputs, n)
		whole := takePlanes[T](s, winograd.Outputs, at.tiles*winograd.Outputs, n)
		for i, y := range t.down.outputs {
			top := t.down.phases[i].first + at.y*t.down.dstStep
			_, height := inside(top, down, winograd.Outputs, dst.H)
			for j, x := range t.across.outputs {
				left := t.across.phases[j].first + at.x*t.across.dstStep
				_, width := inside(left, across, at.tiles*winograd.Outputs, dst.W)
				if height == 0 || width == 0 {
					continue
				}
				for point := range y.points().Len() {
					simd.Transform(x.algorithm().Output, tilesOf(half, point), sums.lines((y.first+point)*t.across.sums+x.first, at.row), at.tiles, n)
				}
				if finish.isEmpty() && n == dst.channels && height == winograd.Outputs {
					cells := simd.Lines[T]{Data: dst.data, Offset: dst.offset(at.n, top, left), Point: down * dst.W * dst.C, Line: across * dst.C}
					simd.Transform(y.algorithm().Output, cells, half.lines(0, 0), width, n)
					continue
				}
				simd.Transform(y.algorithm().Output, whole.lines(0, 0), half.lines(0, 0), width, n)
				for line := range height {
					finish.store(dst.pixels(at.n, top+line*down, left, across), whole.matrix(line, 0), width, dst.channels)
				}
			}
		}
	})
}
