package conv

import (
	"math"
	"math/bits"
	"slices"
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
	trustedFrom  = 1.0 / 128  // of the scale, for the sum of the products' magnitudes
)

// The costs, in cycles, of the steps in adding up a suspect tap.
const tapCost, maskCost, productCost = 40, 2, 30

// gradientCheck finds the suspect taps of a weight gradient that Winograd's algorithm computed, and corrects them.
type gradientCheck[T simd.Float] struct {
	operands[T]
	srcScan, dstScan channelScan[T]
}

func newGradientCheck[T simd.Float](t *team.Team, in operands[T], shares int) *gradientCheck[T] {
	return &gradientCheck[T]{in, newChannelScan(t, in.src, in.srcData, in.groups*in.k, shares), newChannelScan(t, in.dst, in.dstData, in.groups*in.n, shares)}
}

// observe is called before each block of rows, of all the rows, is gathered for a section. It scans the same fraction of
// the images, so that they come from memory only once. Each channel is scanned with the first section that has it.
func (c *gradientCheck[T]) observe(share int, at section, rows span, all int) {
	if at.n.lo == 0 {
		c.srcScan.add(share, span{at.group*c.k + at.k.lo, at.k.count}, rows, all)
	}
	if at.k.lo == 0 {
		c.dstScan.add(share, span{at.group*c.n + at.n.lo, at.n.count}, rows, all)
	}
}

// correctGradient runs once the gradient has been computed. It returns false, with the gradient unfinished, if a value is
// not finite or if the corrections would cost too much. That outcome depends on the data alone.
func (c *gradientCheck[T]) correctGradient(t *team.Team) bool {
	if !c.srcScan.finish(&t.Scratch) || !c.dstScan.finish(&t.Scratch) {
		return false
	}
	length, budget := c.k*c.taps, c.budget()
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
				if cost := c.correctChannel(channel, suspects, budget-int(spent.Load())); spent.Add(int64(cost)) > int64(budget) {
					failed.Store(true)
				}
			})
		}
	})
	return !failed.Load()
}

// budget returns the cycles that the corrections may take: a quarter of what [exactGradient] would.
func (c *gradientCheck[T]) budget() int {
	const negligible = 1e5
	strides := c.axes[0].srcStep * c.axes[1].srcStep
	pairs := min(slices.Max(c.srcScan.counts)/strides, slices.Max(c.dstScan.counts)) // of pixels that are not zero, for one tap
	perTap := transposeCost + float64(pairs)*multiplyCost[T](c.n)/float64(c.n)
	return int(max(float64(len(c.weight))*perTap/4, negligible))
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

// correctChannel corrects the suspect taps of one channel of dst, and returns the cost. It stops once that is over the budget.
func (c *gradientCheck[T]) correctChannel(channel int, suspects []int32, budget int) (cost int) {
	for column, mask := range suspects {
		for left := uint32(mask); left != 0 && cost <= budget; left &= left - 1 {
			row := simd.MaskRows - 1 - bits.TrailingZeros32(left)
			cost += c.correctTap(channel, row*len(suspects)+column)
		}
	}
	return cost
}

// correctTap adds up the products of one tap, and returns the cost. If they prove large enough to hide Winograd's
// error it stops, and otherwise their sum replaces the tap. index counts the taps of all the filters of dstChannel.
func (c *gradientCheck[T]) correctTap(dstChannel, index int) (cost int) {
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
