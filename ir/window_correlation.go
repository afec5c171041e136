package ir

import "cmp"

// WindowCorrelation is a cost volume in a window around given centres, or one of its two gradients. The centres
// are the last operand: for each pixel of a, its x and y in the pixels of b. With D = 2*Radius+1, channel
// (u+Radius)*D + v+Radius of the cost is Scale times the dot product of that pixel with b, sampled bilinearly
// at (x+v, y+u), or with XMajor at (x+u, y+v). Outside its image b is zero.
//
// Order counts how often the cost is first differentiated by x and by y.
type WindowCorrelation struct {
	Find   CorrelationRole
	Radius int
	Scale  float64
	XMajor bool
	Order  [2]int
	Layout Layout
}

func (w WindowCorrelation) Name() string {
	return [...]string{"window_correlation", "window_correlation_a", "window_correlation_b"}[w.Find]
}

func (w WindowCorrelation) Traits() Traits {
	return Traits{Kind: Computed, PrefersChannelsLast: w.Layout == NCHW}
}

// Side is the number of displacements along each axis.
func (w WindowCorrelation) Side() int { return 2*w.Radius + 1 }

// Shapes returns the shapes of the three tensors, wherever the role puts them.
func (w WindowCorrelation) Shapes(operands []Type, result Type) (a, b, cost Shape) {
	first, second := operands[0].Shape, operands[1].Shape
	switch w.Find {
	case CorrelationA:
		return result.Shape, second, first
	case CorrelationB:
		return second, result.Shape, first
	}
	return first, second, result.Shape
}

// Flops counts a dot product for each pixel of b that a window touches.
func (w WindowCorrelation) Flops(operands []Type, result Type) float64 {
	a, _, _ := w.Shapes(operands, result)
	return 2 * float64(a.Size()) * float64((w.Side()+1)*(w.Side()+1))
}

func (w WindowCorrelation) Check(operands []Type, result Type) error {
	if err := cmp.Or(checkImages(operands, 3, result), checkAlike(operands, 3, result)); err != nil {
		return err
	}
	a, b, cost := w.Shapes(operands, result)
	withChannels := func(channels int) Shape {
		im := w.Layout.Images(a)
		im.C = channels
		return w.Layout.Shape(im)
	}
	return cmp.Or(
		require(w.Radius >= 0, "the radius is negative"),
		checkShape("b", b, w.Layout.Resized(a, w.Layout.Images(b).Size())),
		checkShape("the centres", operands[2].Shape, withChannels(2)),
		checkShape("the cost", cost, withChannels(w.Side()*w.Side())),
	)
}

// Adjoint holds for the cost, as a function of a or of b.
func (w WindowCorrelation) Adjoint(i int) (Primitive, []int) {
	w.Find = CorrelationA + CorrelationRole(i)
	return w, []int{i, 1 - i, 2}
}

func (w WindowCorrelation) channelsLast() Primitive {
	moved := w
	moved.Layout = NHWC
	return ifNCHW(w.Layout, moved)
}
