package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
)

// fewChannels is the most for which a table of taps costs more than its vectors save.
const fewChannels = 6

// pixelWarper serves images of few channels a pixel at a time, and takes taps only at the edges.
type pixelWarper[T simd.Float] struct{ warper[T] }

// square is the four pixels around a position: where the upper and the lower two start, and how far it is from the first.
type square[T simd.Float] struct {
	upper, lower int
	across, down T
}

func (w *pixelWarper[T]) squareAt(u, v float64) square[T] {
	left, top := int(u), int(v)
	upper := (top*w.W + left) * w.C
	return square[T]{upper, upper + w.W*w.C, T(u - float64(left)), T(v - float64(top))}
}

// eachEdgeTap gives where each pixel that a position at the edge reads starts, and its weight.
func (w *pixelWarper[T]) eachEdgeTap(u, v float64, order [2]int, f func(at int, weight T)) {
	var index [4]int32
	var weights [4]T
	for i := range w.fillAtEdge(index[:], weights[:], u, v, order) {
		f(int(index[i])*w.C, weights[i])
	}
}

func (w *pixelWarper[T]) sample(c *call) {
	c.Range(w.N*w.H, w.W*(w.C+8), func(_ *team.Scratch, lo, hi int) {
		for line := lo; line < hi; line++ {
			w.sampleLine(w.line(result[T](c), line).Data, w.image(operand[T](c, 0), line).Data, w.flowOf(operand[T](c, 1), line), line%w.H)
		}
	})
}

func (w *pixelWarper[T]) sampleLine(dst, image, flow []T, y int) {
	n, inner := w.C, w.interior()
	for x := range w.W {
		u, v := displaced(flow, x, y)
		pixel := dst[x*n:][:n]
		if !inner.holds(u, v) {
			clear(pixel)
			w.eachEdgeTap(u, v, w.Order, func(at int, weight T) { simd.AddScaled(pixel, image[at:], weight) })
			continue
		}
		s := w.squareAt(u, v)
		for i := range pixel {
			pixel[i] = lerp(lerp(image[s.upper+i], image[s.upper+n+i], s.across), lerp(image[s.lower+i], image[s.lower+n+i], s.across), s.down)
		}
	}
}

// splat gives each task one image, so that no two add to one element.
func (w *pixelWarper[T]) splat(c *call) {
	c.For(w.N, func(_ *team.Scratch, i int) {
		image := w.image(result[T](c), i*w.H).Data[:w.H*w.W*w.C]
		clear(image)
		for y := range w.H {
			w.splatLine(image, w.line(operand[T](c, 0), i*w.H+y).Data, w.flowOf(operand[T](c, 1), i*w.H+y), y)
		}
	})
}

func (w *pixelWarper[T]) splatLine(image, src, flow []T, y int) {
	n, inner := w.C, w.interior()
	for x := range w.W {
		u, v := displaced(flow, x, y)
		pixel := src[x*n:][:n]
		if !inner.holds(u, v) {
			w.eachEdgeTap(u, v, w.Order, func(at int, weight T) { simd.AddScaled(image[at:][:n], pixel, weight) })
			continue
		}
		s := w.squareAt(u, v)
		for i, value := range pixel {
			above, below := (1-s.down)*value, s.down*value
			image[s.upper+i] += (1 - s.across) * above
			image[s.upper+n+i] += s.across * above
			image[s.lower+i] += (1 - s.across) * below
			image[s.lower+n+i] += s.across * below
		}
	}
}

func (w *pixelWarper[T]) flowGradient(c *call) {
	c.Range(w.N*w.H, w.W*(w.C+8), func(_ *team.Scratch, lo, hi int) {
		for line := lo; line < hi; line++ {
			image, seed := w.image(operand[T](c, 0), line).Data, w.line(operand[T](c, 2), line).Data
			w.flowGradientLine(w.flowOf(result[T](c), line), image, w.flowOf(operand[T](c, 1), line), seed, line%w.H)
		}
	})
}

func (w *pixelWarper[T]) flowGradientLine(gradient, image, flow, seed []T, y int) {
	n, inner := w.C, w.interior()
	for x := range w.W {
		u, v := displaced(flow, x, y)
		pixel := seed[x*n:][:n]
		if !inner.holds(u, v) {
			gradient[2*x], gradient[2*x+1] = w.slopeAtEdge(image, pixel, u, v, [2]int{1, 0}), w.slopeAtEdge(image, pixel, u, v, [2]int{0, 1})
			continue
		}
		s := w.squareAt(u, v)
		var across, down T
		for i, weight := range pixel {
			a, b, c, d := image[s.upper+i], image[s.upper+n+i], image[s.lower+i], image[s.lower+n+i]
			across, down = across+weight*lerp(b-a, d-c, s.down), down+weight*lerp(c-a, d-b, s.across)
		}
		gradient[2*x], gradient[2*x+1] = across, down
	}
}

func (w *pixelWarper[T]) slopeAtEdge(image, seed []T, u, v float64, order [2]int) (sum T) {
	var slopes [fewChannels]T
	w.eachEdgeTap(u, v, order, func(at int, weight T) { simd.AddScaled(slopes[:w.C], image[at:], weight) })
	for i, weight := range seed {
		sum += weight * slopes[i]
	}
	return sum
}

func lerp[T simd.Float](a, b, share T) T { return (1-share)*a + share*b }
