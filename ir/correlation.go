package ir

import (
	"cmp"
)

// CorrelationRole names one of the three tensors of a correlation.
type CorrelationRole uint8

// Each role is found from the other two, which are the operands.
const (
	CorrelationCost CorrelationRole = iota // from (a, b)
	CorrelationA                           // from (cost, b)
	CorrelationB                           // from (cost, a)
)

// Correlation is a cost volume or one of its two gradients. With D = 2*Reach+1,
// channel (u+Reach)*D + v+Reach of the cost at (y, x) is the mean over channels
// of a at (y+Margin, x+Margin) times b at (u, v)*Stride from there.
//
// With Signed, two more operands (p, q) follow, and each product gives way to
// sign(p - q) * (a - b), p and q being read where a and b are. That is |a - b|
// when they are a and b, and unlike it is linear in a and b together.
type Correlation struct {
	Find                  CorrelationRole
	Margin, Reach, Stride int
	Signed                bool
	Layout                Layout
}

func (c Correlation) Name() string {
	return [...]string{"correlation", "correlation_a", "correlation_b"}[c.Find]
}

func (c Correlation) Traits() Traits {
	return Traits{Kind: Computed, PrefersChannelsLast: c.Layout == NCHW}
}

// byRole returns the shapes of the cost, and of the image that is the first operand or the result.
func (c Correlation) byRole(operands []Type, result Type) (cost, image Shape) {
	if c.Find == CorrelationCost {
		return result.Shape, operands[0].Shape
	}
	return operands[0].Shape, result.Shape
}

func (c Correlation) Flops(operands []Type, result Type) float64 {
	cost, image := c.byRole(operands, result)
	return 2 * float64(cost.Size()) * float64(c.Layout.Images(image).C)
}

func (c Correlation) Check(operands []Type, result Type) error {
	count := 2
	if c.Signed {
		count = 4
	}
	if err := cmp.Or(checkImages(operands, count, result), checkAlike(operands, count, result)); err != nil {
		return err
	}
	cost, image := c.byRole(operands, result)
	for _, other := range operands[1:] {
		if err := checkShape("each image", other.Shape, image); err != nil {
			return err
		}
	}
	im, side := c.Layout.Images(image), 2*c.Reach+1
	return checkShape("the cost", cost, c.Layout.Shape(Images{N: im.N, C: side * side, H: im.H - 2*c.Margin, W: im.W - 2*c.Margin}))
}

// Adjoint holds for the cost.
func (c Correlation) Adjoint(i int) (Primitive, []int) {
	c.Find = CorrelationA + CorrelationRole(i)
	if c.Signed {
		return c, []int{i, 1 - i, 2, 3}
	}
	return c, []int{i, 1 - i}
}

func (c Correlation) channelsLast() Primitive {
	moved := c
	moved.Layout = NHWC
	return ifNCHW(c.Layout, moved)
}
