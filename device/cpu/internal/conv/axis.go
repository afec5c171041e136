package conv

import (
	"slices"

	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// axis describes one axis of a problem as a gather. The cells of dst are dealt into phases, and a position is an
// index within a phase. At position t, a phase's cell dst[first + t*dstStep] is the sum, over the phase's terms, of
// the weight at the term's tap times src[t*srcStep + offset]. A convolution has one phase, so its positions are its
// outputs. A transposed convolution with stride 2 has two, the even cells and the odd ones, which use different taps.
type axis struct {
	srcStep, dstStep int
	positions        int
	phases           []phase
	spacing          int // positions this far apart read the same cells through neighbouring taps
}

type phase struct {
	first, positions int
	terms            []term // by rising offset
}

type term struct{ tap, offset int }

// readsLike reports whether two phases read the same cells, through whichever taps.
func (p phase) readsLike(other phase) bool {
	return slices.EqualFunc(p.terms, other.terms, func(a, b term) bool { return a.offset == b.offset })
}

// offsets returns the least and the greatest offset of any term. Every phase must have one.
func (a axis) offsets() (least, greatest int) {
	least = a.phases[0].terms[0].offset
	greatest = least
	for _, p := range a.phases {
		least = min(least, p.terms[0].offset)
		greatest = max(greatest, p.terms[len(p.terms)-1].offset)
	}
	return least, greatest
}

func newAxis(c ir.Conv, i, kernel, dst int) axis {
	stride, padding, dilation := c.Stride[i], c.Padding[i], c.Dilation[i]
	a := axis{srcStep: stride, dstStep: 1, spacing: dilation / gcd(dilation, stride)}
	if c.Find == ir.ConvInput {
		a.srcStep, a.dstStep = 1, stride
	}
	a.positions = intmath.CeilDiv(dst, a.dstStep)
	for first := range min(a.dstStep, dst) {
		p := phase{first: first, positions: intmath.CeilDiv(dst-first, a.dstStep)}
		for tap := range kernel {
			offset := tap*dilation - padding
			if c.Find == ir.ConvInput {
				if (first-offset)%stride != 0 {
					continue
				}
				offset = (first - offset) / stride
			}
			p.terms = append(p.terms, term{tap, offset})
		}
		slices.SortFunc(p.terms, func(x, y term) int { return x.offset - y.offset })
		a.phases = append(a.phases, p)
	}
	return a
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
