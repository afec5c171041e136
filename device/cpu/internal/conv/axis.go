package conv

import (
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// axis describes one axis of a problem as a gather. At position t, a phase's cell
// first + t*dstStep is the sum, over its terms, of a tap times src[t*srcStep + offset].
// A convolution has one phase, and its transpose one for each step of the stride.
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

func newAxis(c ir.Conv, i, kernel, dst int) axis {
	stride, padding, dilation := c.Stride[i], c.Padding[i], c.Dilation[i]
	a := axis{srcStep: stride, dstStep: 1, spacing: dilation / gcd(dilation, stride)}
	if c.Find == ir.ConvInput {
		a.srcStep, a.dstStep = 1, stride
	}
	a.positions = team.CeilDiv(dst, a.dstStep)
	for first := range min(a.dstStep, dst) {
		p := phase{first: first, positions: team.CeilDiv(dst-first, a.dstStep)}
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
