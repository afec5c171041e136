package cpu

import (
	"image"
	"math"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
)

// A tile of a has as many pixels as the widest vector has lanes.
const (
	windowTileSide   = 4
	windowTilePixels = windowTileSide * windowTileSide
)

// pixelWindow is where one pixel of a looks in b.
type pixelWindow[T simd.Float] struct {
	pixel   int             // counted through all the images of a
	cells   image.Rectangle // the whole pixels of b that the window touches
	weights [4]T            // of the four cells around each sample, in the order of the cost's channels
}

// windowGroup is some pixels of a, and a box of b that holds all their windows.
type windowGroup[T simd.Float] struct {
	*windowCorrelator[T]
	windows [windowTilePixels]pixelWindow[T]
	count   int // of windows in use

	image       int
	box, inside image.Rectangle // inside is the part of the box that b has

	// dots has a row for each window, with a dot product or its gradient for each cell of the box.
	// The cells are in the order of the cost's channels, and neighbours are strideX and strideY apart.
	dots             simd.Matrix[T]
	strideX, strideY int
	stencil          stencil[T]
	bordered         []T // for each window, the gradient of its costs within a border of zeros
}

// largestBox is the most cells for which a tile's matrix product is faster than its pixels' own dot products.
func (w *windowCorrelator[T]) largestBox() int {
	side := w.Side() + 1
	return max(3*side*side, (side+windowTileSide)*(side+windowTileSide))
}

// eachGroupIn runs body on the groups of some tiles, in order. Unless mayShare is set, each group is one pixel.
func (w *windowCorrelator[T]) eachGroupIn(s *team.Scratch, centres []T, firstTile, endTile int, mayShare bool, body func(*windowGroup[T])) {
	side := w.Side()
	g := &windowGroup[T]{
		windowCorrelator: w,
		dots:             simd.Rows(team.Take[T](s, windowTilePixels*w.largestBox()), 0),
		stencil:          takeStencil[T](s, side+1),
		bordered:         team.Take[T](s, windowTilePixels*(side+2)*(side+2)),
	}
	clear(g.bordered)
	for tile := firstTile; tile < endTile; tile++ {
		box := g.loadTile(centres, tile)
		if mayShare && box.Dx()*box.Dy() <= w.largestBox() {
			g.setBox(box)
			body(g)
			continue
		}
		for _, window := range g.windows[:g.count] {
			g.windows[0] = window
			g.count = 1
			g.setBox(window.cells)
			body(g)
		}
	}
}

// loadTile finds the windows of a tile's pixels, and returns the box around them.
func (g *windowGroup[T]) loadTile(centres []T, tile int) image.Rectangle {
	box := image.Rectangle{Min: image.Pt(math.MaxInt, math.MaxInt), Max: image.Pt(math.MinInt, math.MinInt)}
	left, top := tile%g.tilesAcross*windowTileSide, tile/g.tilesAcross%g.tilesDown*windowTileSide
	g.image = tile / g.tilesAcross / g.tilesDown
	g.count = 0
	for y := top; y < min(top+windowTileSide, g.a.H); y++ {
		for x := left; x < min(left+windowTileSide, g.a.W); x++ {
			pixel := (g.image*g.a.H+y)*g.a.W + x
			u, v := float64(centres[2*pixel]), float64(centres[2*pixel+1])
			if math.IsNaN(u) || math.IsNaN(v) { // All the weights are NaN then, so the window needs its full span both ways.
				u, v = math.NaN(), math.NaN()
			}
			col, before, after := g.firstCell(u, g.b.W, g.Order[0])
			row, above, below := g.firstCell(v, g.b.H, g.Order[1])
			window := &g.windows[g.count]
			window.pixel = pixel
			window.cells = image.Rectangle{Min: image.Pt(col, row), Max: image.Pt(col+g.span(after), row+g.span(below))}
			above, below = g.Scale*above, g.Scale*below
			window.weights = [4]T{T(above * before), T(above * after), T(below * before), T(below * after)}
			if g.XMajor {
				window.weights[1], window.weights[2] = window.weights[2], window.weights[1]
			}
			box.Min = image.Pt(min(box.Min.X, col), min(box.Min.Y, row))
			box.Max = image.Pt(max(box.Max.X, window.cells.Max.X), max(box.Max.Y, window.cells.Max.Y))
			g.count++
		}
	}
	return box
}

// firstCell returns the first cell that a window touches along an axis, and the weights of the two cells around each sample.
func (w *windowCorrelator[T]) firstCell(centre float64, length, order int) (cell int, first, second float64) {
	switch {
	case math.IsNaN(centre):
		return -w.Radius, centre, centre
	case centre < float64(-w.Radius-1) || centre >= float64(length+w.Radius): // The window is all outside.
		return int(min(max(centre, float64(-w.Radius-2)), float64(length+w.Radius))) - w.Radius, 0, 0
	}
	floor := math.Floor(centre)
	first, second = linearWeights[float64](order, 1).at(centre - floor)
	return int(floor) - w.Radius, first, second
}

// span counts the cells that a window touches along an axis, given the weight of the second cell around each sample.
func (w *windowCorrelator[T]) span(second float64) int {
	if second == 0 {
		return w.Side()
	}
	return w.Side() + 1
}

func (g *windowGroup[T]) setBox(box image.Rectangle) {
	g.box = box
	g.inside = box.Intersect(image.Rect(0, 0, g.b.W, g.b.H))
	g.dots.Row = box.Dx() * box.Dy()
	g.strideX, g.strideY = 1, box.Dx()
	if g.XMajor {
		g.strideX, g.strideY = box.Dy(), 1
	}
}

// cell is the place of a pixel of b in a row of the dots.
func (g *windowGroup[T]) cell(p image.Point) int {
	return (p.X-g.box.Min.X)*g.strideX + (p.Y-g.box.Min.Y)*g.strideY
}

// linesOfB yields where each line of the box that b has starts: its cell, and its pixel counted through all the images.
func (g *windowGroup[T]) linesOfB(yield func(cell, pixel int) bool) {
	for at := g.inside.Min; at.Y < g.inside.Max.Y; at.Y++ {
		if !yield(g.cell(at), (g.image*g.b.H+at.Y)*g.b.W+at.X) {
			return
		}
	}
}

// line views the dots of the line that starts at a cell, with a row for each window.
func (g *windowGroup[T]) line(cell int) simd.Matrix[T] {
	return simd.Matrix[T]{Data: g.dots.Data[cell:], Row: g.dots.Row, Col: g.strideX}
}

// lineAsColumn views the first window's dots of that line as a column, repeated for every channel.
func (g *windowGroup[T]) lineAsColumn(cell int) simd.Matrix[T] {
	return simd.Matrix[T]{Data: g.dots.Data[cell:], Row: g.strideX}
}

// collect copies some channels of the group's pixels of a into neighbouring rows.
func (g *windowGroup[T]) collect(dst, a simd.Matrix[T], channels int) {
	for i := range g.count {
		copy(dst.At(i, 0).Data[:channels], a.At(g.windows[i].pixel, 0).Data)
	}
}

// interpolate writes the group's costs from its dots.
func (g *windowGroup[T]) interpolate(costs []T) {
	side, pitch := g.Side(), max(g.strideX, g.strideY)
	for i := range g.count {
		window := &g.windows[i]
		dots := g.dots.Data[i*g.dots.Row+g.cell(window.cells.Min):]
		g.stencil.apply(simd.Rows(costs[window.pixel*side*side:], side), dots, pitch, window.weights, side, side)
	}
}

// spread is the transpose of interpolate: it sets the dots from the gradient of the costs. That is the
// same stencil with its weights reversed, on copies of the gradients that have a border of zeros.
func (g *windowGroup[T]) spread(costs []T) {
	side, bordered := g.Side(), g.Side()+2
	for i := range g.count {
		own := simd.Rows(costs[g.windows[i].pixel*side*side:], side)
		simd.Copy(simd.Rows(g.bordered[i*bordered*bordered:], bordered).At(1, 1), own, side, side)
	}
	clear(g.dots.Data[:g.count*g.dots.Row])
	for i := range g.count {
		window := &g.windows[i]
		w, lines, length := &window.weights, window.cells.Dy(), window.cells.Dx()
		if g.XMajor {
			lines, length = length, lines
		}
		dots := simd.Rows(g.dots.Data[i*g.dots.Row+g.cell(window.cells.Min):], max(g.strideX, g.strideY))
		g.stencil.apply(dots, g.bordered[i*bordered*bordered:], bordered, [4]T{w[3], w[2], w[1], w[0]}, lines, length)
	}
}
