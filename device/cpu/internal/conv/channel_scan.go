package conv

import (
	"math/bits"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// channelScan finds how large and how sparse each channel of a batch of images is.
// Until it is finished, largest, counts and occupied have a row for each share of the work.
type channelScan[T simd.Float] struct {
	data             simd.Matrix[T] // a row for each pixel
	pixels, channels int
	largest          []T     // the largest magnitude
	counts           []int   // the number of pixels that are not zero
	occupied         []int   // at the first of the channels that are scanned together, the number of pixels at which any is not zero
	nonzero          []int32 // the masks of [simd.ScanColumns], by block of pixels and channel
}

func newChannelScan[T simd.Float](t *team.Team, shape ir.Images, data []T, channels, shares int) channelScan[T] {
	c := channelScan[T]{data: simd.Rows(data, shape.C), pixels: shape.N * shape.H * shape.W, channels: channels}
	c.largest = team.Take[T](&t.Scratch, shares*channels)
	c.counts = team.Take[int](&t.Scratch, shares*channels)
	c.occupied = team.Take[int](&t.Scratch, shares*channels)
	c.nonzero = team.Take[int32](&t.Scratch, intmath.CeilDiv(c.pixels, simd.MaskRows)*channels)
	clear(c.largest)
	clear(c.counts)
	clear(c.occupied)
	return c
}

// add scans some channels, at the pixels that are to all the pixels as part is to whole.
func (c *channelScan[T]) add(share int, channels, part span, whole int) {
	blocks, first := intmath.CeilDiv(c.pixels, simd.MaskRows), share*c.channels+channels.lo
	largest, counts := c.largest[first:][:channels.count], c.counts[first:][:channels.count]
	for block := part.lo * blocks / whole; block < (part.lo+part.count)*blocks/whole; block++ {
		pixels, masks := piece(block, simd.MaskRows, c.pixels), c.nonzero[block*c.channels+channels.lo:][:channels.count]
		simd.ScanColumns(largest, masks, c.data.At(pixels.lo, channels.lo), pixels.count)
		var union int32
		for i, mask := range masks {
			counts[i] += bits.OnesCount32(uint32(mask))
			union |= mask
		}
		c.occupied[first] += bits.OnesCount32(uint32(union))
	}
}

// finish joins the shares, and reports whether every value is finite.
func (c *channelScan[T]) finish(s *team.Scratch) bool {
	largest := simd.Rows(c.largest, 0)
	for first := c.channels; first < len(c.largest); first += c.channels {
		simd.Map(simd.Max, largest, largest, simd.Rows(c.largest[first:], 0), 1, c.channels, 0)
		for i := range c.channels {
			c.counts[i] += c.counts[first+i]
			c.occupied[i] += c.occupied[first+i]
		}
	}
	c.largest, c.counts, c.occupied = c.largest[:c.channels], c.counts[:c.channels], c.occupied[:c.channels]
	return allFinite(s, c.largest)
}
