package conv

import (
	"math"
	"math/bits"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
)

// correctChannel corrects the suspect taps of one channel of dst, and takes the cost from the budget. It stops when that runs out.
func (c *gradientCheck[T]) correctChannel(s *team.Scratch, channel int, suspects []int32) {
	length := c.k * c.taps
	var common []int32 // This is zero for a tap whose products are all zero.
	if c.tapMasks.Data != nil {
		common = team.Take[int32](s, length)
		own := simd.Rows(c.dstScan.nonzero[channel:], c.dstScan.channels)
		simd.Intersect(s, common, own, c.tapMasks.At(0, channel/c.n*length), intmath.CeilDiv(c.dstScan.pixels, simd.MaskRows))
	}
	cost, budget := 0, int(c.cyclesLeft.Load())
	for column, mask := range suspects {
		for left := uint32(mask); left != 0 && cost <= budget; left &= left - 1 {
			row := simd.MaskRows - 1 - bits.TrailingZeros32(left)
			if index := row*len(suspects) + column; common != nil && common[index] == 0 {
				c.weight[channel*length+index] = 0
			} else {
				cost += c.correctTap(channel, index, math.MaxInt)
			}
		}
	}
	c.cyclesLeft.Add(-int64(cost))
}

// correctTap adds up the products of one tap, and returns the cost. If they prove large enough to hide Winograd's
// error it stops, and otherwise their sum replaces the tap. index counts the taps of all the filters of dstChannel.
// It also stops, and leaves the tap as it is, once the cost is over a limit.
func (c *gradientCheck[T]) correctTap(dstChannel, index, limit int) (cost int) {
	k, tap := index/c.taps, index%c.taps
	srcChannel := dstChannel/c.n*c.k + k
	if c.srcScan.largest[srcChannel] == 0 { // Every product of the filter was zero, in Winograd's form too.
		return 0
	}
	filter := c.weight[(dstChannel*c.k+k)*c.taps:][:c.taps]
	scale := float64(c.srcScan.largest[srcChannel]) * float64(c.dstScan.largest[dstChannel])
	for _, other := range filter {
		if magnitude := math.Abs(float64(other)); magnitude > scale {
			scale = magnitude
		}
	}
	if math.Abs(float64(filter[tap])) >= suspectBelow*scale { // Only the bound on the scale made it a suspect.
		return 0
	}

	// The products are found from the pixels that are not zero, in whichever channel has fewer.
	fromDst := c.dstScan.counts[dstChannel] <= c.srcScan.counts[srcChannel]
	scan, channel := &c.srcScan, srcChannel
	if fromDst {
		scan, channel = &c.dstScan, dstChannel
	}
	down, across := c.tapTerms(tap)
	sum, magnitudes := 0.0, 0.0
	cost = tapCost
	for first, at := 0, channel; first < scan.pixels; first, at = first+simd.MaskRows, at+scan.channels {
		cost += maskCost
		if cost > limit {
			return cost
		}
		last := min(first+simd.MaskRows, scan.pixels) - 1
		for left := uint32(scan.nonzero[at]); left != 0; left &= left - 1 {
			cost += productCost
			srcPixel, dstPixel, ok := c.joined(last-bits.TrailingZeros32(left), fromDst, down, across)
			if !ok {
				continue
			}
			product := float64(c.srcData[srcPixel*c.src.C+srcChannel]) * float64(c.dstData[dstPixel*c.dst.C+dstChannel])
			sum += product
			magnitudes += math.Abs(product)
			if magnitudes > trustedFrom*scale {
				return cost
			}
		}
	}
	filter[tap] = T(sum)
	return cost
}

// joined returns the two pixels that a tap joins, given the one in dst or the one in src, and whether the other exists.
func (p *problem) joined(pixel int, inDst bool, down, across term) (src, dst int, ok bool) {
	stepY, stepX := p.axes[0].srcStep, p.axes[1].srcStep
	if inDst {
		line := pixel / p.dst.W
		n := line / p.dst.H
		y, x := (line-n*p.dst.H)*stepY+down.offset, (pixel-line*p.dst.W)*stepX+across.offset
		return (n*p.src.H+y)*p.src.W + x, pixel, uint(y) < uint(p.src.H) && uint(x) < uint(p.src.W)
	}
	line := pixel / p.src.W
	n := line / p.src.H
	y, x := line-n*p.src.H-down.offset, pixel-line*p.src.W-across.offset
	if y < 0 || x < 0 || y%stepY != 0 || x%stepX != 0 {
		return 0, 0, false
	}
	y, x = y/stepY, x/stepX
	return pixel, (n*p.dst.H+y)*p.dst.W + x, y < p.dst.H && x < p.dst.W
}

// scanTaps makes masks like those of dstScan, with a column for each channel of src and each tap.
// The bit for a pixel of dst is set if the value that it reads through that tap is not zero.
func (c *gradientCheck[T]) scanTaps(t *team.Team) {
	channels, pixels := c.groups*c.k, c.dstScan.pixels
	src, blocks := newImage(c.src, c.srcData, span{0, channels}), intmath.CeilDiv(pixels, simd.MaskRows)
	c.tapMasks = simd.Rows(team.Take[int32](&t.Scratch, blocks*channels*c.taps), channels*c.taps)
	t.Range(blocks, channels*c.taps, func(s *team.Scratch, lo, hi int) {
		read, byTap := takePlanes[T](s, 1, simd.MaskRows, channels).matrix(0, 0), team.Take[int32](s, c.taps*channels)
		unused := team.Take[T](s, channels)
		for block := lo; block < hi; block++ {
			rows := piece(block, simd.MaskRows, pixels)
			for tap := range c.taps {
				down, across := c.tapTerms(tap)
				eachRun(rows, c.dst.H, c.dst.W, func(col int) int { return c.dst.W - col }, func(row, n, y, x, count int) {
					step := c.axes[1].srcStep
					src.read(read.At(row, 0), n, y*c.axes[0].srcStep+down.offset, x*step+across.offset, step, count)
				})
				simd.ScanColumns(unused, byTap[tap*channels:], read, rows.count)
			}
			simd.Transpose(simd.Rows(c.tapMasks.At(block, 0).Data, c.taps), simd.Rows(byTap, channels), c.taps, channels)
		}
	})
}
