package conv

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
)

// In the weight's gradient, Winograd's transforms mix the taps of a filter, and the products of pixels that no tap joins.
// Each tap gets a rounding error in proportion to the filter's scale: its largest tap, or the product of the largest
// values in its two channels if that is more. So a tap that comes out far below that scale is suspect. Its products
// may just have cancelled, or they may all be zero, or be swamped by an outlier that only the other taps meet.
// Adding them up tells which: in the first case a few of them already have a sizeable part of the scale.
const (
	suspectBelow = 1.0 / 1024 // of the scale
	trustedFrom  = 1.0 / 32   // of the scale, for the sum of the products' magnitudes
)

// The costs, in cycles, of the steps in adding up a suspect tap.
const tapCost, maskCost, productCost = 40, 2, 30

// gradientCheck finds the suspect taps of a weight gradient that Winograd's algorithm computed, and corrects them.
type gradientCheck[T simd.Float] struct {
	operands[T]
	srcScan, dstScan channelScan[T]
}

// checkedGradient runs winograd and corrects its result. It returns false, with the gradient unfinished, if a value is
// not finite or if the corrections would cost more cycles than the budget. That outcome depends on the data alone.
func checkedGradient[T simd.Float](t *team.Team, in operands[T], winograd func(), budget float64) bool {
	c := gradientCheck[T]{in, scanChannels(t, newImage(in.src, in.srcData, span{0, in.groups * in.k})), scanChannels(t, newImage(in.dst, in.dstData, span{0, in.groups * in.n}))}
	if !c.srcScan.finite(&t.Scratch) || !c.dstScan.finite(&t.Scratch) {
		return false
	}
	winograd()

	length := c.k * c.taps
	inverses := team.Take[T](&t.Scratch, c.groups*length) // of the largest value in each tap's channel of src
	clear(inverses)
	for channel, largest := range c.srcScan.largest {
		for tap := 0; tap < c.taps && largest > 0; tap++ {
			inverses[channel*c.taps+tap] = 1 / largest
		}
	}
	var spent atomic.Int64
	var failed atomic.Bool
	t.Range(c.groups*c.n, length/4+1, func(s *team.Scratch, lo, hi int) {
		for channel := lo; channel < hi && !failed.Load(); channel++ {
			s.Scope(func() {
				suspects, finite := c.suspects(s, channel, inverses[channel/c.n*length:][:length])
				if !finite {
					failed.Store(true)
					return
				}
				if cost := c.correctAll(channel, suspects, int(budget)-int(spent.Load())); spent.Add(int64(cost)) > int64(budget) {
					failed.Store(true)
				}
			})
		}
	})
	return !failed.Load()
}

// suspects returns masks of the suspect taps among the filters of one channel of dst. The taps are laid out as a matrix
// with [simd.MaskRows] rows, which has one mask for each column. It also reports whether all the taps are finite.
//
// So that vectors can do this, it takes a bound on each filter's scale: the largest
// value in the filter's channel of src, times one factor for the channel of dst.
func (c *gradientCheck[T]) suspects(s *team.Scratch, channel int, inverses []T) (masks []int32, finite bool) {
	length, columns := len(inverses), team.CeilDiv(len(inverses), simd.MaskRows)
	relative, factor := simd.Rows(team.Take[T](s, simd.MaskRows*columns), columns), team.Take[T](s, 1)
	simd.Map(simd.Mul, relative, simd.Rows(c.weight[channel*length:], 0), simd.Rows(inverses, 0), 1, length, 0)
	simd.MaxAbs(simd.Rows(factor, 1), relative, 1, length)
	if !simd.IsFinite(factor[0]) {
		return nil, false
	}
	factor[0] = suspectBelow * max(factor[0], c.dstScan.largest[channel])
	simd.Apply(simd.Abs, relative, relative, 1, length)
	simd.Map(simd.Greater, relative, simd.Scalar(factor), relative, 1, length, 0)
	clear(relative.Data[length:])
	masks = team.Take[int32](s, columns)
	simd.ScanColumns(team.Take[T](s, columns), masks, relative, simd.MaskRows)
	return masks, true
}

// correctAll corrects the suspect taps of one channel of dst, and returns the cost. It stops once that is over the budget.
func (c *gradientCheck[T]) correctAll(channel int, suspects []int32, budget int) (cost int) {
	for column, mask := range suspects {
		for left := uint32(mask); left != 0 && cost <= budget; left &= left - 1 {
			row := simd.MaskRows - 1 - bits.TrailingZeros32(left)
			cost += c.correct(channel, row*len(suspects)+column)
		}
	}
	return cost
}

// correct adds up the products of one tap, and returns the cost. If they prove large enough to hide Winograd's
// error it stops, and otherwise their sum replaces the tap. index counts the taps of all the filters of dstChannel.
func (c *gradientCheck[T]) correct(dstChannel, index int) (cost int) {
	k, tap := index/c.taps, index%c.taps
	srcChannel := dstChannel/c.n*c.k + k
	if c.srcScan.largest[srcChannel] == 0 { // Every product of the filter was zero, in Winograd's form too.
		return 0
	}
	filter := c.weight[(dstChannel*c.k+k)*c.taps:][:c.taps]
	scale := float64(c.srcScan.largest[srcChannel]) * float64(c.dstScan.largest[dstChannel])

	// The products are found from the pixels that are not zero, in whichever channel has fewer.
	scan, channel, fromDst := &c.srcScan, srcChannel, false
	if c.dstScan.counts[dstChannel] <= c.srcScan.counts[srcChannel] {
		scan, channel, fromDst = &c.dstScan, dstChannel, true
	}
	for _, other := range filter {
		if magnitude := math.Abs(float64(other)); magnitude > scale {
			scale = magnitude
		}
	}
	down, across := c.axes[0].phases[0].terms[tap/c.tapsAcross], c.axes[1].phases[0].terms[tap%c.tapsAcross]
	sum, magnitudes := 0.0, 0.0
	cost = tapCost
	for first, at := 0, channel; first < scan.pixels; first, at = first+simd.MaskRows, at+len(scan.largest) {
		cost += maskCost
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

// channelScan describes each channel of a batch of images.
type channelScan[T simd.Float] struct {
	pixels  int
	largest []T     // the largest magnitude
	counts  []int   // of the pixels that are not zero
	nonzero []int32 // the masks of [simd.ScanColumns], by block of pixels and channel
}

func scanChannels[T simd.Float](t *team.Team, im image[T]) channelScan[T] {
	const mostParts = 64
	pixels, n := im.N*im.H*im.W, im.channels
	blocks := team.CeilDiv(pixels, simd.MaskRows)
	parts := min(blocks, team.CeilDiv(pixels*n, 4*team.Grain), mostParts)
	largest, counts, nonzero := team.Take[T](&t.Scratch, parts*n), team.Take[int](&t.Scratch, parts*n), team.Take[int32](&t.Scratch, blocks*n)
	t.For(parts, func(_ *team.Scratch, part int) {
		largest, counts := largest[part*n:][:n], counts[part*n:][:n]
		clear(largest)
		clear(counts)
		for block := part * blocks / parts; block < (part+1)*blocks/parts; block++ {
			rows, masks := piece(block, simd.MaskRows, pixels), nonzero[block*n:][:n]
			simd.ScanColumns(largest, masks, simd.Rows(im.data[rows.lo*im.C:], im.C), rows.count)
			for channel, mask := range masks {
				counts[channel] += bits.OnesCount32(uint32(mask))
			}
		}
	})
	for part := 1; part < parts; part++ {
		simd.Map(simd.Max, simd.Rows(largest, 0), simd.Rows(largest, 0), simd.Rows(largest[part*n:], 0), 1, n, 0)
		for channel, count := range counts[part*n:][:n] {
			counts[channel] += count
		}
	}
	return channelScan[T]{pixels, largest[:n], counts[:n], nonzero}
}

func (c channelScan[T]) finite(s *team.Scratch) bool {
	return simd.AllFinite(s, simd.Rows(c.largest, 0), 1, len(c.largest))
}
