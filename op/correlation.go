package op

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eddy/eddy/ir"
)

// Correlation takes (a, b), or with Signed (a, b, p, q) as in [ir.Correlation],
// and compares single pixels. Averaging its result over patches of side Kernel
// completes the operator of docs/operators.md.
type Correlation struct {
	Pad, Kernel, MaxDisplacement, Stride2 int
	Signed                                bool
}

func (Correlation) Name() string { return "correlation" }

func (c Correlation) Lower(args []Arg) (Call, error) {
	count := 2
	if c.Signed {
		count = 4
	}
	if err := floats(args, count); err != nil {
		return Call{}, err
	}
	if err := cmp.Or(
		images("a", args[0], ir.NCHW),
		pixels("Pad", 0, c.Pad), pixels("Kernel", 1, c.Kernel),
		pixels("MaxDisplacement", 0, c.MaxDisplacement), pixels("Stride2", 1, c.Stride2),
	); err != nil {
		return Call{}, err
	}
	if c.Kernel%2 == 0 {
		return Call{}, fmt.Errorf("Kernel must be odd, but is %d", c.Kernel)
	}
	a := args[0].Shape
	for _, other := range args {
		if !slices.Equal(a, other.Shape) {
			return Call{}, fmt.Errorf("a and b must have one shape, but have %v and %v", a, other.Shape)
		}
	}
	margin, reach := c.MaxDisplacement-c.Pad, c.MaxDisplacement/c.Stride2
	shape := ir.Shape{a[0], (2*reach + 1) * (2*reach + 1), a[2] - 2*margin, a[3] - 2*margin}
	if min(shape[2], shape[3]) < c.Kernel {
		return Call{}, fmt.Errorf("MaxDisplacement %d and Kernel %d with Pad %d leave no output from %v", c.MaxDisplacement, c.Kernel, c.Pad, a)
	}
	cost := ir.Correlation{Margin: margin, Reach: reach, Stride: c.Stride2, Signed: c.Signed}
	return NewCall(cost, args[0].Shaped(shape), count), pixels("the output size", 1, shape[2:]...)
}
