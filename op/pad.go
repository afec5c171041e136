package op

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eddy/eddy/ir"
)

// Pad adds zeros: Margins holds the count before and after for each of the last axes.
type Pad struct{ Margins [][2]int }

func (Pad) Name() string { return "pad" }

func (p Pad) Lower(args []Arg) (Call, error) {
	if err := arity(args, 1); err != nil {
		return Call{}, err
	}
	shape := slices.Clone(args[0].Shape)
	box, first := corner(len(shape)), len(shape)-len(p.Margins)
	if first < 0 {
		return Call{}, fmt.Errorf("%d margins are too many for shape %v", len(p.Margins), shape)
	}
	for i, margin := range p.Margins {
		if err := pixels("a margin", 0, margin[:]...); err != nil {
			return Call{}, err
		}
		box.Start[first+i] = margin[0]
		shape[first+i] += margin[0] + margin[1]
	}
	return NewCall(ir.Embed{Box: box}, args[0].Shaped(shape), 1), nil
}

// PadEdges extends images by repeating their edges, or with Reflect by
// mirroring them about those. Margins is top, bottom, left, right.
type PadEdges struct {
	Margins [4]int
	Reflect bool
	Layout  ir.Layout
}

func (PadEdges) Name() string { return "pad_edges" }

func (p PadEdges) Lower(args []Arg) (Call, error) {
	if err := floats(args, 1); err != nil {
		return Call{}, err
	}
	if err := cmp.Or(images("x", args[0], p.Layout), pixels("Margins", 0, p.Margins[:]...)); err != nil {
		return Call{}, err
	}
	var axes [2]ir.Taps
	for axis, n := range p.Layout.Images(args[0].Shape).Size() {
		before, after := p.Margins[2*axis], p.Margins[2*axis+1]
		if p.Reflect && max(before, after) >= n {
			return Call{}, fmt.Errorf("Margins %v reach past the far edge of %v", p.Margins, args[0].Shape)
		}
		if err := pixels("the output size", 1, before+n+after); err != nil {
			return Call{}, err
		}
		axes[axis] = ir.NewTaps(n, before+n+after, func(o int, tap func(int, float64)) {
			i := o - before
			if p.Reflect {
				i = min(max(i, -i), 2*(n-1)-i)
			}
			tap(i, 1)
		})
	}
	return resample(args[0].Type, axes, p.Layout), nil
}
