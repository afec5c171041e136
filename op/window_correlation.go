package op

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/eddy/eddy/ir"
)

// maxRadius limits the window of a [WindowCorrelation], whose every cell is a channel.
const maxRadius = 1 << 8

// WindowCorrelation takes (a, b, centres). Its attributes are those of [ir.WindowCorrelation], but a Scale of 0 gives the mean over the channels.
type WindowCorrelation struct {
	Radius int
	Scale  float64
	XMajor bool
	Order  [2]int
}

func (WindowCorrelation) Name() string { return "window_correlation" }

func (w WindowCorrelation) Lower(args []Arg) (Call, error) {
	if err := floats(args, 3); err != nil {
		return Call{}, err
	}
	if err := cmp.Or(images("a", args[0], ir.NCHW), images("b", args[1], ir.NCHW)); err != nil {
		return Call{}, err
	}
	a, b, centres := args[0].Shape, args[1].Shape, args[2].Shape
	switch {
	case w.Radius < 0 || w.Radius > maxRadius:
		return Call{}, fmt.Errorf("Radius must be from 0 to %d, but is %d", maxRadius, w.Radius)
	case math.IsNaN(w.Scale) || math.IsInf(w.Scale, 0):
		return Call{}, fmt.Errorf("Scale must be finite, but is %v", w.Scale)
	case !slices.Equal(a[:2], b[:2]):
		return Call{}, fmt.Errorf("a and b must have one batch size and one number of channels, but have shapes %v and %v", a, b)
	case !slices.Equal(centres, a.With(1, 2)):
		return Call{}, fmt.Errorf("the centres for a %v must have shape %v, but have %v", a, a.With(1, 2), centres)
	}
	cost := ir.WindowCorrelation{Radius: w.Radius, Scale: cmp.Or(w.Scale, 1/float64(a[1])), XMajor: w.XMajor, Order: w.Order}
	return NewCall(cost, args[0].Shaped(a.With(1, cost.Side()*cost.Side())), 3), nil
}
