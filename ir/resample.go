package ir

import (
	"cmp"
)

// Resample applies one linear map down each image and one across it. It is
// interpolation, average pooling and edge padding, and their gradients.
type Resample struct {
	Axes   [2]Taps
	Layout Layout
}

func (Resample) Name() string              { return "resample" }
func (Resample) Traits() Traits            { return Traits{Kind: Computed} }
func (r Resample) channelsLast() Primitive { return ifNCHW(r.Layout, Resample{r.Axes, NHWC}) }

func (r Resample) Adjoint(int) (Primitive, []int) {
	return Resample{[2]Taps{r.Axes[0].transposed(), r.Axes[1].transposed()}, r.Layout}, gradientOnly
}

// Flops counts a pass down the operand's columns, and then one across the result's rows.
func (r Resample) Flops(_ []Type, result Type) float64 {
	im, down, across := r.Layout.Images(result.Shape), r.Axes[0], r.Axes[1]
	return 2 * float64(im.N*im.C) * float64(len(down.Index)*across.Inputs+len(across.Index)*im.H)
}

func (r Resample) Check(operands []Type, result Type) error {
	if err := cmp.Or(checkImages(operands, 1, result), checkAlike(operands, 1, result)); err != nil {
		return err
	}
	x, down, across := operands[0].Shape, r.Axes[0], r.Axes[1]
	return cmp.Or(
		checkShape("the operand", x, r.Layout.Resized(x, [2]int{down.Inputs, across.Inputs})),
		checkShape("the result", result.Shape, r.Layout.Resized(x, [2]int{down.Outputs(), across.Outputs()})),
	)
}
