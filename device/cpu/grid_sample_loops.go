package cpu

import (
	"math"
	"unsafe"

	"github.com/eddy/eddy/device/cpu/internal/simd"
)

// fewChannels is the most for which a table of taps costs more than its vectors save.
const fewChannels = 6

// pixelOf is a pixel of few channels. With their number in the type, the loops over them need no bounds checks.
type pixelOf[T simd.Float] interface {
	[1]T | [2]T | [3]T | [4]T | [5]T | [fewChannels]T
}

// pixelLoops is the innermost loops for images of few channels. Each works on one line of the output.
type pixelLoops[T simd.Float] interface {
	// interpolate samples an image of that width bilinearly.
	interpolate(dst, image []T, squares []square[T], width int)
	// spread is the transpose of interpolate. It adds to the image.
	spread(image, seed []T, squares []square[T], width int)
	// slopes is the gradient of interpolate with respect to the grid, whose units are so many pixels.
	slopes(gradient, image, seed []T, squares []square[T], width int, scaleU, scaleV T)
	// copyNearest copies the pixels that [nearestSampler.findPixels] has listed.
	copyNearest(dst, image []T, pixels []int32)
}

// loopsFor returns nil if there are more than [fewChannels].
func loopsFor[T simd.Float](channels int) pixelLoops[T] {
	if channels > fewChannels {
		return nil
	}
	return [...]pixelLoops[T]{
		1: loopsOf[T, [1]T]{}, 2: loopsOf[T, [2]T]{}, 3: loopsOf[T, [3]T]{}, 4: loopsOf[T, [4]T]{}, 5: loopsOf[T, [5]T]{}, 6: loopsOf[T, [6]T]{},
	}[channels]
}

type loopsOf[T simd.Float, Pixel pixelOf[T]] struct{}

func (loopsOf[T, Pixel]) pixels(data []T) []Pixel {
	var pixel Pixel
	return unsafe.Slice((*Pixel)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/len(pixel))
}

func (l loopsOf[T, Pixel]) interpolate(dst, image []T, squares []square[T], width int) {
	out, in := l.pixels(dst), l.pixels(image)
	for _, s := range squares {
		upper, lower, to := (*[2]Pixel)(in[s.corner:]), (*[2]Pixel)(in[int(s.corner)+width:]), &out[s.x]
		for i := range len(*to) {
			(*to)[i] = lerp(lerp(upper[0][i], upper[1][i], s.across), lerp(lower[0][i], lower[1][i], s.across), s.down)
		}
	}
}

func (l loopsOf[T, Pixel]) spread(image, seed []T, squares []square[T], width int) {
	out, in := l.pixels(image), l.pixels(seed)
	for _, s := range squares {
		upper, lower, from := (*[2]Pixel)(out[s.corner:]), (*[2]Pixel)(out[int(s.corner)+width:]), &in[s.x]
		before, up := 1-s.across, 1-s.down
		for i := range len(*from) {
			above, below := up*(*from)[i], s.down*(*from)[i]
			upper[0][i] += before * above
			upper[1][i] += s.across * above
			lower[0][i] += before * below
			lower[1][i] += s.across * below
		}
	}
}

func (l loopsOf[T, Pixel]) slopes(gradient, image, seed []T, squares []square[T], width int, scaleU, scaleV T) {
	in, seeds := l.pixels(image), l.pixels(seed)
	for _, s := range squares {
		upper, lower, weights := (*[2]Pixel)(in[s.corner:]), (*[2]Pixel)(in[int(s.corner)+width:]), &seeds[s.x]
		// Each of these is the seed's dot product with the difference between a pixel and the upper left one.
		var right, below, opposite T
		for i := range len(*weights) {
			weight, first := (*weights)[i], upper[0][i]
			right += weight * (upper[1][i] - first)
			below += weight * (lower[0][i] - first)
			opposite += weight * (lower[1][i] - first)
		}
		gradient[2*s.x] = scaleU * lerp(right, opposite-below, s.down)
		gradient[2*s.x+1] = scaleV * lerp(below, opposite-right, s.across)
	}
}

func (l loopsOf[T, Pixel]) copyNearest(dst, image []T, pixels []int32) {
	out, in := l.pixels(dst)[:len(pixels)], l.pixels(image)
	var zeros, undefined Pixel
	for i := range len(undefined) {
		undefined[i] = T(math.NaN())
	}
	for x, pixel := range pixels {
		switch {
		case pixel >= 0:
			out[x] = in[pixel]
		case pixel == outsidePixel:
			out[x] = zeros
		default:
			out[x] = undefined
		}
	}
}

func lerp[T simd.Float](a, b, share T) T { return a + share*(b-a) }
