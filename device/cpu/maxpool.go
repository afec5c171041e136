package cpu

import (
	"fmt"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

func maxPool[T simd.Float](p ir.MaxPool, s signature) kernel {
	in, out := ir.NHWC.Images(s.in[0].Shape), ir.NHWC.Images(s.out.Shape)
	length := out.W * out.C
	return func(c *call) {
		c.Range(out.N*out.H, max(length, in.H/out.H*in.W*in.C), func(_ *team.Scratch, lo, hi int) {
			for line := lo; line < hi; line++ {
				image := operand[T](c, 0)[line/out.H*in.H*in.W*in.C:]
				row := simd.PoolRow[T]{Image: image, Width: in.W, Channels: in.C, Rows: p.Axes[0][line%out.H], Cols: p.Axes[1]}
				if p.Index {
					row.ArgMax(result[int32](c)[line*length:])
				} else {
					row.Max(result[T](c)[line*length:])
				}
			}
		})
	}
}

func pick[T simd.Float](p ir.Pick, s signature) kernel {
	large, small := planesOf(p.Layout, s.in[0]), planesOf(p.Layout, s.out)
	if p.Scatter {
		large, small = small, large
	}
	channels, largeSize, smallSize := large.C, large.H*large.W*large.C, small.H*small.W*large.C
	return func(c *call) {
		c.Range(large.N, largeSize, func(_ *team.Scratch, lo, hi int) {
			for n := lo; n < hi; n++ {
				index := operand[int32](c, 1)[n*smallSize:][:smallSize]
				if p.Scatter {
					scatterPixels(result[T](c)[n*largeSize:][:largeSize], operand[T](c, 0)[n*smallSize:], index, channels)
				} else {
					gatherPixels(result[T](c)[n*smallSize:], operand[T](c, 0)[n*largeSize:][:largeSize], index, channels)
				}
			}
		})
	}
}

// gatherPixels reads, for each element of index, that channel of the pixel that it names.
func gatherPixels[T simd.Float](dst, image []T, index []int32, channels int) {
	for at := 0; at < len(index); at += channels {
		for channel, pixel := range index[at : at+channels] {
			dst[at+channel] = image[int(pixel)*channels+channel]
		}
	}
}

// scatterPixels is the transpose of gatherPixels. It clears the image just ahead of the
// pixels that it adds to, so that the image passes through the cache only once.
func scatterPixels[T simd.Float](image, src []T, index []int32, channels int) {
	const ahead = 4096
	cleared := 0
	for at := 0; at < len(index); {
		at = addToPixels(image[:cleared], src, index, at, channels)
		if at < len(index) {
			if index[at] < 0 || cleared == len(image) {
				panic(fmt.Errorf("index %d is outside the plane", index[at]))
			}
			end := min(cleared+ahead, len(image))
			clear(image[cleared:end])
			cleared = end
		}
	}
	clear(image[cleared:])
}

// addToPixels adds the elements from at on, and returns the first whose pixel is past the image's end.
func addToPixels[T simd.Float](image, src []T, index []int32, at, channels int) int {
	src = src[:len(index)]
	for channel := at % channels; uint(at) < uint(len(index)); at++ {
		cell := int(index[at])*channels + channel
		if uint(cell) >= uint(len(image)) {
			break
		}
		image[cell] += src[at]
		channel++
		if channel == channels {
			channel = 0
		}
	}
	return at
}
