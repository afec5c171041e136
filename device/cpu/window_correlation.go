package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// windowCorrelator interpolates dot products, not features: a pixel of a meets each whole pixel of b that its window
// touches once. Neighbouring pixels usually move alike, so their windows overlap. The pixels of a tile then form
// one [windowGroup], and their dot products with a box of b are a matrix product. Otherwise each is a group of its own.
type windowCorrelator[T simd.Float] struct {
	ir.WindowCorrelation
	a, b                   ir.Images
	tilesDown, tilesAcross int
}

func windowCorrelation[T simd.Float](p ir.WindowCorrelation, s signature) kernel {
	a, b, _ := p.Shapes(s.in, s.out)
	w := &windowCorrelator[T]{WindowCorrelation: p, a: ir.NHWC.Images(a), b: ir.NHWC.Images(b)}
	w.tilesDown = intmath.CeilDiv(w.a.H, windowTileSide)
	w.tilesAcross = intmath.CeilDiv(w.a.W, windowTileSide)
	return [...]kernel{ir.CorrelationCost: w.costs, ir.CorrelationA: w.gradientOfA, ir.CorrelationB: w.gradientOfB}[p.Find]
}

// eachGroup runs body on all the groups, in parallel. Each task calls prepare first, to get its body.
func (w *windowCorrelator[T]) eachGroup(c *call, mayShare bool, prepare func(s *team.Scratch) func(*windowGroup[T])) {
	c.Range(w.a.N*w.tilesDown*w.tilesAcross, windowTilePixels*w.a.C/2, func(s *team.Scratch, lo, hi int) {
		w.eachGroupIn(s, operand[T](c, 2), lo, hi, mayShare, prepare(s))
	})
}

func (w *windowCorrelator[T]) costs(c *call) {
	a, b, channels := simd.Rows(operand[T](c, 0), w.a.C), simd.Rows(operand[T](c, 1), w.a.C), w.a.C
	w.eachGroup(c, true, func(s *team.Scratch) func(*windowGroup[T]) {
		byPixel := simd.Rows(team.Take[T](s, windowTilePixels*channels), channels)
		byChannel := simd.Rows(team.Take[T](s, channels*windowTilePixels), windowTilePixels)
		byCell := team.Take[T](s, w.largestBox()*windowTilePixels)
		clear(byPixel.Data)
		return func(g *windowGroup[T]) {
			if g.count == 1 {
				clear(g.dots.Data[:g.dots.Row])
				for cell, pixel := range g.linesOfB {
					own := simd.Rows(a.At(g.windows[0].pixel, 0).Data, 0)
					simd.Fold(simd.MulAdd, simd.Rows(g.dots.Data[cell:], g.strideX), b.At(pixel, 0), own, g.inside.Dx(), channels)
				}
			} else {
				g.collect(byPixel, a, channels)
				simd.Transpose(byChannel, byPixel, windowTilePixels, channels)
				if g.inside != g.box {
					clear(byCell[:g.dots.Row*windowTilePixels])
				}
				for cell, pixel := range g.linesOfB {
					line := simd.Rows(byCell[cell*windowTilePixels:], g.strideX*windowTilePixels)
					simd.Gemm(line, b.At(pixel, 0), byChannel, g.inside.Dx(), windowTilePixels, channels, false, nil)
				}
				simd.Transpose(g.dots, simd.Rows(byCell, windowTilePixels), g.dots.Row, windowTilePixels)
			}
			g.interpolate(result[T](c))
		}
	})
}

// canShare reports whether a gradient may be a matrix product. That multiplies the features
// outside a window by zero, so it would spread any that are not finite.
func (w *windowCorrelator[T]) canShare(c *call) bool {
	features := operand[T](c, 1)
	return w.a.C%simd.Lanes[T]() == 0 && simd.AllFinite(&c.Scratch, simd.Rows(features, len(features)), 1, len(features))
}

func (w *windowCorrelator[T]) gradientOfA(c *call) {
	out, b, channels := simd.Rows(result[T](c), w.a.C), simd.Rows(operand[T](c, 1), w.a.C), w.a.C
	w.eachGroup(c, w.canShare(c), func(s *team.Scratch) func(*windowGroup[T]) {
		sums := simd.Rows(team.Take[T](s, windowTilePixels*channels), channels)
		return func(g *windowGroup[T]) {
			g.spread(operand[T](c, 0))
			clear(sums.Data[:g.count*channels])
			for cell, pixel := range g.linesOfB {
				if g.count == 1 {
					simd.Map(simd.MulAdd, simd.Rows(sums.Data, 0), b.At(pixel, 0), g.lineAsColumn(cell), g.inside.Dx(), channels, 0)
				} else {
					simd.Gemm(sums, g.line(cell), b.At(pixel, 0), g.count, channels, g.inside.Dx(), true, nil)
				}
			}
			for i, window := range g.windows[:g.count] {
				copy(out.At(window.pixel, 0).Data[:channels], sums.At(i, 0).Data)
			}
		}
	})
}

func (w *windowCorrelator[T]) gradientOfB(c *call) {
	mayShare, tiles := w.canShare(c), w.tilesDown*w.tilesAcross
	eachChannelRange(c, w.b, func(s *team.Scratch, image, first, count int) {
		out, a := simd.Rows(result[T](c)[first:], w.a.C), simd.Rows(operand[T](c, 1)[first:], w.a.C)
		simd.Clear(out.At(image*w.b.H*w.b.W, 0), w.b.H*w.b.W, count)
		byPixel := simd.Rows(team.Take[T](s, windowTilePixels*count), count)
		w.eachGroupIn(s, operand[T](c, 2), image*tiles, (image+1)*tiles, mayShare, func(g *windowGroup[T]) {
			g.spread(operand[T](c, 0))
			g.collect(byPixel, a, count)
			for cell, pixel := range g.linesOfB {
				if g.count == 1 {
					simd.Map(simd.MulAdd, out.At(pixel, 0), simd.Rows(byPixel.Data, 0), g.lineAsColumn(cell), g.inside.Dx(), count, 0)
				} else {
					simd.Gemm(out.At(pixel, 0), g.line(cell).Transposed(), byPixel, g.inside.Dx(), count, g.count, true, nil)
				}
			}
		})
	})
}
