package op

import (
	"cmp"
	"fmt"

	"github.com/eddy/eddy/ir"
)

// GridSample takes (x, grid), both in NCHW. Its attributes are those of [ir.GridSample].
type GridSample struct {
	Mode        ir.SampleMode
	Padding     ir.SamplePadding
	Coordinates ir.Coordinates
	Order       [2]int
}

func (g GridSample) Name() string {
	if g.Coordinates == ir.Displacement {
		return "warp"
	}
	return "grid_sample"
}

func (g GridSample) primitive(find ir.SampleRole) ir.GridSample {
	return ir.GridSample{Find: find, Mode: g.Mode, Padding: g.Padding, Coordinates: g.Coordinates, Order: g.Order}
}

func (g GridSample) Lower(args []Arg) (Call, error) {
	if err := floats(args, 2); err != nil {
		return Call{}, err
	}
	isFlow, gridName := g.Coordinates == ir.Displacement, "the grid"
	if isFlow {
		gridName = "the flow"
	}
	if err := cmp.Or(images("x", args[0], ir.NCHW), images(gridName, args[1], ir.NCHW)); err != nil {
		return Call{}, err
	}
	x, grid := args[0].Shape, args[1].Shape
	switch {
	case g.Mode > ir.SampleBicubic:
		return Call{}, fmt.Errorf("unknown Mode %d", g.Mode)
	case g.Padding > ir.OutsideReflection:
		return Call{}, fmt.Errorf("unknown Padding %d", g.Padding)
	case isFlow && !args[1].Equal(args[0].Shaped(x.With(1, 2))):
		return Call{}, fmt.Errorf("the flow for x %v must have shape %v, but has %v", x, x.With(1, 2), grid)
	case grid[0] != x[0] || grid[1] != 2:
		return Call{}, fmt.Errorf("the grid for x %v must have shape [%d height width 2], but has %v", x, x[0], ir.Permute(grid, ir.ToNHWC.Order))
	case x[2]*x[3] > ir.MaxLength:
		return Call{}, fmt.Errorf("the images of %v have more than 2^31-1 pixels", x)
	}
	return NewCall(g.primitive(ir.SampleOutput), args[0].Shaped(grid.With(1, x[1])), 2), nil
}

// GridGrad takes (x, grid, gradient), and is a [GridSample]'s gradient with respect to its grid.
type GridGrad GridSample

func (g GridGrad) Name() string { return GridSample(g).Name() + "_grid_grad" }

func (g GridGrad) Lower(args []Arg) (Call, error) {
	if err := floats(args, 3); err != nil {
		return Call{}, err
	}
	forward, err := GridSample(g).Lower(args[:2])
	if err == nil && !forward.Type.Equal(args[2].Type) {
		err = fmt.Errorf("the gradient is %v, but the result is %v", args[2].Type, forward.Type)
	}
	return NewCall(GridSample(g).primitive(ir.SampleGrid), args[1].Type, 3), err
}
