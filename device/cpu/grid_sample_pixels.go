package cpu

import (
	"math"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// fewChannels is the most for which a table of taps costs more than its vectors save.
const fewChannels = 6

// pixelSampler samples images of few channels bilinearly, a pixel at a time. It uses taps only at the edges,
// and where a value is not finite, since taps leave out the neighbours that have no weight.
type pixelSampler[T simd.Float] struct{ *sampler[T] }

// square is the four pixels around a position: where the upper and the lower two start, and how far it is from the first.
type square[T simd.Float] struct {
	upper, lower int
	across, down T
}

func (g pixelSampler[T]) squareAt(u, v float64) square[T] {
	left, top := int(u), int(v)
	upper := (top*g.in.W + left) * g.in.C
	return square[T]{upper, upper + g.in.W*g.in.C, T(u - float64(left)), T(v - float64(top))}
}

// padded handles a position that is not interior. It moves that into the image if the padding allows, and then gives
// its square, and how fast the square's position follows the grid's coordinates. Otherwise the position needs taps.
func (g pixelSampler[T]) padded(u, v float64) (s square[T], speedU, speedV T, ok bool) {
	if g.Padding == ir.OutsideZeros || min(g.in.W, g.in.H) < 2 || !simd.IsFinite(u+v) {
		return s, 0, 0, false
	}
	u, slopeU := g.across.pad(u)
	v, slopeV := g.down.pad(v)
	left, top := min(int(u), g.in.W-2), min(int(v), g.in.H-2)
	upper := (top*g.in.W + left) * g.in.C
	s = square[T]{upper, upper + g.in.W*g.in.C, T(u - float64(left)), T(v - float64(top))}
	return s, T(slopeU * g.across.Scale), T(slopeV * g.down.Scale), true
}

// readsNothing reports whether a position is so far outside that its sample is 0.
func (g pixelSampler[T]) readsNothing(u, v float64) bool {
	// The distance from the centre saves branches, and is NaN if either coordinate is.
	across, down := math.Abs(u-float64(g.in.W-1)/2)-float64(g.in.W+1)/2, math.Abs(v-float64(g.in.H-1)/2)-float64(g.in.H+1)/2
	return g.Padding == ir.OutsideZeros && max(across, down) > 0
}

// eachTap gives where each pixel that a position reads starts, and its weight. It reports whether there is any.
func (g pixelSampler[T]) eachTap(u, v float64, order [2]int, f func(at int, weight T)) bool {
	var index [4 + spareTaps]int32
	var weights [4 + spareTaps]T
	count := g.fillOne(index[:], weights[:], u, v, order)
	for i := range count {
		f(int(index[i])*g.in.C, weights[i])
	}
	return count > 0
}

func (g pixelSampler[T]) sample(c *call) {
	c.Range(g.out.N*g.out.H, g.out.W*(g.out.C+8), func(_ *team.Scratch, lo, hi int) {
		for line := lo; line < hi; line++ {
			g.sampleLine(g.line(result[T](c), line).Data, g.image(operand[T](c, 0), line).Data, g.gridLine(operand[T](c, 1), line))
		}
	})
}

func (g pixelSampler[T]) sampleLine(dst, image []T, positions gridLine[T]) {
	n := g.in.C
	clear(dst[:g.out.W*n])
	for x := range g.out.W {
		u, v := positions.position(x)
		pixel := dst[x*n:][:n]
		s, hasSquare := g.squareAt(u, v), positions.isInterior(u, v)
		if !hasSquare {
			if g.readsNothing(u, v) {
				continue
			}
			s, _, _, hasSquare = g.padded(u, v)
		}
		if hasSquare {
			var total T
			for i := range pixel {
				above := lerp(image[s.upper+i], image[s.upper+n+i], s.across)
				below := lerp(image[s.lower+i], image[s.lower+n+i], s.across)
				pixel[i] = lerp(above, below, s.down)
				total += pixel[i]
			}
			if !isNaN(total) {
				continue
			}
		}
		clear(pixel)
		g.eachTap(u, v, g.Order, func(at int, weight T) { simd.AddScaled(pixel, image[at:], weight) })
	}
}

// imageGradient gives each task one image, so that no two add to one element.
func (g pixelSampler[T]) imageGradient(c *call) {
	c.For(g.out.N, func(s *team.Scratch, n int) {
		image := g.image(result[T](c), n*g.out.H)
		g.sumLines(s, image, n, g.in.C, func(line int) {
			seed := g.line(operand[T](c, 0), line)
			isFinite := simd.AllFinite(s, seed, 1, g.out.W*g.out.C)
			g.scatterLine(image.Data, seed.Data, g.gridLine(operand[T](c, 1), line), isFinite)
		})
	})
}

func (g pixelSampler[T]) scatterLine(image, src []T, positions gridLine[T], isFinite bool) {
	n := g.in.C
	for x := range g.out.W {
		u, v := positions.position(x)
		pixel := src[x*n:][:n]
		s, hasSquare := g.squareAt(u, v), positions.isInterior(u, v)
		if !hasSquare {
			if g.readsNothing(u, v) {
				continue
			}
			s, _, _, hasSquare = g.padded(u, v)
		}
		if !hasSquare || !isFinite {
			g.eachTap(u, v, g.Order, func(at int, weight T) { simd.AddScaled(image[at:][:n], pixel, weight) })
			continue
		}
		for i, value := range pixel {
			above, below := (1-s.down)*value, s.down*value
			image[s.upper+i] += (1 - s.across) * above
			image[s.upper+n+i] += s.across * above
			image[s.lower+i] += (1 - s.across) * below
			image[s.lower+n+i] += s.across * below
		}
	}
}

func (g pixelSampler[T]) gridGradient(c *call) {
	c.Range(g.out.N*g.out.H, g.out.W*(g.out.C+8), func(_ *team.Scratch, lo, hi int) {
		for line := lo; line < hi; line++ {
			image, seed := g.image(operand[T](c, 0), line).Data, g.line(operand[T](c, 2), line).Data
			g.gridGradientLine(result[T](c)[2*line*g.out.W:], image, seed, g.gridLine(operand[T](c, 1), line))
		}
	})
}

func (g pixelSampler[T]) gridGradientLine(gradient, image, seed []T, positions gridLine[T]) {
	n, scaleU, scaleV := g.in.C, T(g.across.Scale), T(g.down.Scale)
	clear(gradient[:2*g.out.W])
	for x := range g.out.W {
		u, v := positions.position(x)
		pixel := seed[x*n:][:n]
		s, speedU, speedV, hasSquare := g.squareAt(u, v), scaleU, scaleV, positions.isInterior(u, v)
		if !hasSquare {
			if g.readsNothing(u, v) {
				continue
			}
			s, speedU, speedV, hasSquare = g.padded(u, v)
		}
		if hasSquare {
			var across, down T
			for i, weight := range pixel {
				a, b, c, d := image[s.upper+i], image[s.upper+n+i], image[s.lower+i], image[s.lower+n+i]
				across += weight * lerp(b-a, d-c, s.down)
				down += weight * lerp(c-a, d-b, s.across)
			}
			gradient[2*x] = speedU * across
			gradient[2*x+1] = speedV * down
			if !isNaN(gradient[2*x] + gradient[2*x+1]) {
				continue
			}
		}
		gradient[2*x] = g.slopeByTaps(image, pixel, u, v, [2]int{1, 0})
		gradient[2*x+1] = g.slopeByTaps(image, pixel, u, v, [2]int{0, 1})
	}
}

func (g pixelSampler[T]) slopeByTaps(image, seed []T, u, v float64, order [2]int) (sum T) {
	var slopes [fewChannels]T
	if !g.eachTap(u, v, order, func(at int, weight T) { simd.AddScaled(slopes[:g.in.C], image[at:], weight) }) {
		return 0 // The sample is constant here, whatever gradient arrives.
	}
	for i, weight := range seed {
		sum += weight * slopes[i]
	}
	return sum
}

func lerp[T simd.Float](a, b, share T) T { return (1-share)*a + share*b }

// isNaN is [math.IsNaN] without a conversion to float64. It is false for integers.
func isNaN[T ir.Number](x T) bool { return x != x }
