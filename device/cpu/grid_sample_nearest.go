package cpu

import (
	"math"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// nearestSampler copies the nearest pixel, which needs no weights.
type nearestSampler[T simd.Float] struct{ *sampler[T] }

// What a line's list of pixels holds for a sample that reads none.
const (
	outsidePixel   = -1
	undefinedPixel = -2
)

// findPixels lists the pixel of the image that each one of a line reads.
func (g nearestSampler[T]) findPixels(pixels []int32, positions gridLine[T]) {
	lastCol, lastRow, width := int64(g.in.W-1), int64(g.in.H-1), int64(g.in.W)
	reflects, outside := g.Padding == ir.OutsideReflection, int64(0)
	if g.Padding == ir.OutsideZeros {
		outside = outsidePixel
	}
	for x := range pixels {
		u, v := positions.position(x)
		col, row := roundToEven(u), roundToEven(v)
		if isSmall := uint64(col+1<<30)|uint64(row+1<<30) < 1<<31; reflects || !isSmall {
			pixels[x] = g.findPixel(u, v)
			continue
		}
		nearestCol, nearestRow := min(max(col, 0), lastCol), min(max(row, 0), lastRow)
		pixel := nearestRow*width + nearestCol
		if (col-nearestCol)|(row-nearestRow) != 0 {
			pixel |= outside // All the bits of outsidePixel are set.
		}
		pixels[x] = int32(pixel)
	}
}

// roundToEven is fast, and exact for a number below 2^51 in size. For any other, the result is at least that large.
func roundToEven(x float64) int64 {
	const offset = 3 << 51 // The sum has no bits left for a fraction.
	return int64(math.Float64bits(x+offset) - math.Float64bits(offset))
}

// findPixel serves any position and any padding.
func (g nearestSampler[T]) findPixel(u, v float64) int32 {
	if g.across.isUndefined(u) || g.down.isUndefined(v) {
		return undefinedPixel
	}
	var cols, rows axisTaps
	g.across.fill(&cols, u, 0)
	g.down.fill(&rows, v, 0)
	if cols.count == 0 || rows.count == 0 {
		return outsidePixel
	}
	return rows.cells[0]*int32(g.in.W) + cols.cells[0]
}

func (g nearestSampler[T]) sample(c *call) {
	c.Range(g.out.N*g.out.H, g.out.W*(g.out.C+8), func(s *team.Scratch, lo, hi int) {
		pixels, taps := team.Take[int32](s, g.out.W), g.takeTaps(s)
		for line := lo; line < hi; line++ {
			g.findPixels(pixels, g.gridLine(operand[T](c, 1), line))
			dst, image := g.line(result[T](c), line), g.image(operand[T](c, 0), line)
			if g.loops != nil {
				g.loops.copyNearest(dst.Data, image.Data, pixels)
			} else {
				tapsOfPixels(taps, pixels).Gather(dst, image, g.in.C)
			}
		}
	})
}

func (g nearestSampler[T]) imageGradient(c *call) {
	eachChannelRange(c, g.in, func(s *team.Scratch, n, first, count int) {
		image, pixels, taps := g.image(result[T](c), n*g.out.H).At(0, first), team.Take[int32](s, g.out.W), g.takeTaps(s)
		g.sumLines(s, image, n, count, func(line int) {
			g.findPixels(pixels, g.gridLine(operand[T](c, 1), line))
			seed := g.line(operand[T](c, 0), line).At(0, first)
			if count > fewChannels {
				tapsOfPixels(taps, pixels).Scatter(image, seed, count)
			} else {
				addPixels(image, seed, pixels, count)
			}
		})
	})
}

// tapsOfPixels fills a table from a list of pixels. An undefined sample gives the first pixel NaN, as in the other modes.
func tapsOfPixels[T simd.Float](taps simd.Taps[T], pixels []int32) simd.Taps[T] {
	var used int32
	taps.Start[0] = 0
	for x, pixel := range pixels {
		taps.Index[used] = max(pixel, 0)
		taps.Weight[used] = 1
		if pixel == undefinedPixel {
			taps.Weight[used] = T(math.NaN())
		}
		if pixel != outsidePixel {
			used++
		}
		taps.Start[x+1] = used
	}
	return taps
}

// addPixels does what that table would, without vectors.
func addPixels[T simd.Float](image, seed simd.Matrix[T], pixels []int32, channels int) {
	for x, pixel := range pixels {
		terms := seed.Data[x*seed.Row:][:channels]
		if pixel >= 0 {
			sums := image.Data[int(pixel)*image.Row:][:channels]
			for i, term := range terms {
				sums[i] += term
			}
		} else if pixel == undefinedPixel {
			simd.AddScaled(image.Data[:channels], terms, T(math.NaN()))
		}
	}
}
