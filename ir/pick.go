package ir

import (
	"cmp"
)

// Pick takes (x, index) and reads each plane of x at the places in index. With
// Scatter it adds x's elements into those places of a tensor of zeros.
type Pick struct {
	Scatter bool
	Layout  Layout
}

func (Pick) Name() string                     { return "pick" }
func (Pick) Traits() Traits                   { return Traits{Kind: Computed} }
func (Pick) Flops([]Type, Type) float64       { return 0 }
func (p Pick) Adjoint(int) (Primitive, []int) { return Pick{!p.Scatter, p.Layout}, []int{0, 1} }
func (p Pick) channelsLast() Primitive        { return ifNCHW(p.Layout, Pick{p.Scatter, NHWC}) }

func (p Pick) Check(operands []Type, result Type) error {
	if err := checkImages(operands, 2, result); err != nil {
		return err
	}
	planes, picked, index := operands[0].Shape, result.Shape, operands[1].Shape
	if p.Scatter {
		planes, picked = picked, planes
	}
	return cmp.Or(
		checkShape("the index", index, p.Layout.Resized(planes, p.Layout.Images(index).Size())),
		checkShape("what is picked", picked, index),
	)
}
