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
	// Adding this and taking it away rounds to a whole number, halves to even, and is faster than math.RoundToEven.
	const rounding = 3 << 51
	width, height, clamps := g.in.W, g.in.H, g.Padding != ir.OutsideZeros
	for x := range pixels {
		u, v := positions.position(x)
		if isUsual := math.Abs(u)+math.Abs(v) < ir.MaxLength; !isUsual || g.Padding == ir.OutsideReflection {
			if g.across.isUndefined(u) || g.down.isUndefined(v) {
				pixels[x] = undefinedPixel
				continue
			}
			u, _ = g.across.pad(u)
			v, _ = g.down.pad(v)
			u, v = min(max(u, -2), float64(width+1)), min(max(v, -2), float64(height+1))
		}
		col, row := int(float64(u+rounding)-rounding), int(float64(v+rounding)-rounding)
		nearestCol, nearestRow := min(max(col, 0), width-1), min(max(row, 0), height-1)
		pixel := int32(nearestRow*width + nearestCol)
		if !clamps && (col-nearestCol)|(row-nearestRow) != 0 {
			pixel = outsidePixel
		}
		pixels[x] = pixel
	}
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
