package conv

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
)

// In the weight's gradient, Winograd's transforms mix the taps of a filter, and the products of pixels that no tap joins.
// Each tap gets a rounding error in proportion to the filter's scale: its largest tap, or the product of the largest
// values in its two channels if that is more. So a tap that comes out far below that scale is suspect. Its products
// may just have cancelled, or they may all be zero, or be swamped by an outlier that only the other taps meet.
// Adding them up tells which: in the first case a few of them already have a sizeable part of the scale.
//
// Behind a ReLU, a fifth of all the taps may have only products of zero. Those are found in bulk, by intersecting bit masks.
const (
	suspectBelow = 1.0 / 1024 // of the scale
	trustedFrom  = 1.0 / 128  // of the scale, for the sum of the products' magnitudes
)

// The costs, in cycles, of the steps in adding up a suspect tap.
const tapCost, maskCost, productCost = 40, 2, 30

// scanCost is the cycles that scanTaps takes for each vector.
const scanCost = 3

// gradientCheck finds the suspect taps of a weight gradient that Winograd's algorithm computed, and corrects them.
type gradientCheck[T simd.Float] struct {
	operands[T]
	srcScan, dstScan channelScan[T]
	inverses         []T                // 1 over the largest value in each tap's channel of src, laid out as one channel of dst is in each group
	tapMasks         simd.Matrix[int32] // see scanTaps; empty unless they pay
	cyclesLeft       atomic.Int64       // of the budget; the check is abandoned once this is negative
}

func newGradientCheck[T simd.Float](t *team.Team, in operands[T], shares int) *gradientCheck[T] {
	return &gradientCheck[T]{
		operands: in,
		srcScan:  newChannelScan(t, in.src, in.srcData, in.groups*in.k, shares),
		dstScan:  newChannelScan(t, in.dst, in.dstData, in.groups*in.n, shares),
	}
}

// observe is called when a block of rows, out of all, has been gathered for a section. It scans the same fraction of
// the images, most of which is then in the cache. Each channel is scanned with the first section that has it.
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
	c.inverses = team.Take[T](&t.Scratch, c.groups*c.k*c.taps)
	clear(c.inverses)
	for channel, largest := range c.srcScan.largest {
		for tap := 0; tap < c.taps && largest > 0; tap++ {
			c.inverses[channel*c.taps+tap] = 1 / largest
		}
	}
	c.cyclesLeft.Store(int64(c.budget()))

	// Channels with many suspects wait for a second pass, by which time it is known whether scanTaps pays.
	var waitingCost atomic.Int64
	waiting := team.Take[uint8](&t.Scratch, c.groups*c.n)
	c.eachChannel(t, nil, func(s *team.Scratch, channel int, suspects []int32) {
		cost := c.excessCost(channel, suspects)
		waitingCost.Add(int64(cost))
		waiting[channel] = oneIf(cost > 0)
		if cost == 0 {
			c.correctChannel(s, channel, suspects)
		}
	})
	if waitingCost.Load() > 0 && c.cyclesLeft.Load() >= 0 {
		if waitingCost.Load() > min(int64(c.scanTapsCost()), c.cyclesLeft.Load()) {
			c.scanTaps(t)
		}
		c.eachChannel(t, waiting, c.correctChannel)
	}
	return c.cyclesLeft.Load() >= 0
}

// eachChannel gives f the suspects of each channel of dst, or of each that is marked, until the check is abandoned.
func (c *gradientCheck[T]) eachChannel(t *team.Team, marked []uint8, f func(s *team.Scratch, channel int, suspects []int32)) {
	t.Range(c.groups*c.n, intmath.CeilDiv(c.k*c.taps, 4), func(s *team.Scratch, lo, hi int) {
		for channel := lo; channel < hi && c.cyclesLeft.Load() >= 0; channel++ {
			if marked != nil && marked[channel] == 0 {
				continue
			}
			s.Scope(func() {
				if suspects, finite := c.suspects(s, channel); finite {
					f(s, channel, suspects)
				} else {
					c.cyclesLeft.Store(-1)
				}
			})
		}
	})
}

// excessCost estimates the cycles to add up the suspects of a channel of dst. It returns 0 if they are no more than dense data has by chance.
func (c *gradientCheck[T]) excessCost(channel int, suspects []int32) int {
	count := 0
	for _, mask := range suspects {
		count += bits.OnesCount32(uint32(mask))
	}
	if count <= 2+c.k*c.taps/64 {
		return 0
	}
	// Suspects whose products only cancelled are cleared after a few of them. Trying one, briefly, shows whether these are such.
	limit := c.scanTapsCost() / (c.groups * c.n)
	if cost := c.correctTap(channel, someSuspect(suspects, channel), limit); cost <= limit {
		return count * max(cost, 1)
	}
	return count * (tapCost + c.dstScan.pixels/simd.MaskRows*maskCost + c.dstScan.counts[channel]*productCost)
}

// someSuspect returns the index of one suspect, of which there must be any. Other seeds give others.
func someSuspect(suspects []int32, seed int) int {
	column := seed % len(suspects)
	for suspects[column] == 0 {
		column = (column + 1) % len(suspects)
	}
	bit := (seed + bits.TrailingZeros32(bits.RotateLeft32(uint32(suspects[column]), -seed))) % simd.MaskRows
	return (simd.MaskRows-1-bit)*len(suspects) + column
}

// scanTapsCost is the cycles that scanTaps takes.
func (c *gradientCheck[T]) scanTapsCost() int {
	return int(scanCost * float64(c.dstScan.pixels*c.taps) * vectors[T](c.groups*c.k))
}

// budget returns the cycles that the corrections may take: a quarter of what [exactGradient] would.
func (c *gradientCheck[T]) budget() int {
	const negligible = 1e5
	strides := c.axes[0].srcStep * c.axes[1].srcStep
	pairs := min(slices.Max(c.srcScan.occupied)/strides, slices.Max(c.dstScan.occupied)) // of pixels that are not zero, for one tap
	perTap := transposeCost + float64(pairs)*multiplyCost[T](c.n)/float64(c.n)
	return int(max(float64(len(c.weight))*perTap/4, negligible))
}

// suspects returns masks of the suspect taps among the filters of one channel of dst. The taps are laid out as a matrix
// with [simd.MaskRows] rows, which has one mask for each column. It also reports whether all the taps are finite.
//
// So that vectors can do this, it takes a bound on each filter's scale: the largest
// value in the filter's channel of src, times one factor for the channel of dst.
func (c *gradientCheck[T]) suspects(s *team.Scratch, channel int) (masks []int32, finite bool) {
	inverses := equalPart(c.inverses, channel/c.n, c.groups)
	length, columns := len(inverses), intmath.CeilDiv(len(inverses), simd.MaskRows)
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
