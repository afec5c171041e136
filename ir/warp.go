package ir

import (
	"cmp"
)

// WarpRole names one of the three tensors of a warp.
type WarpRole uint8

// The image and the flow are found as gradients.
const (
	WarpOutput WarpRole = iota // from (image, flow)
	WarpImage                  // from (output, flow)
	WarpFlow                   // from (image, flow, output)
)

// Warp samples an image bilinearly at each pixel plus its flow. Order counts
// how often the samples are first differentiated by the flow's u and v.
type Warp struct {
	Find   WarpRole
	Border bool // clamp to the image, where the default reads zeros outside it
	Order  [2]int
	Layout Layout
}

func (w Warp) Name() string   { return [...]string{"warp", "warp_image", "warp_flow"}[w.Find] }
func (w Warp) Traits() Traits { return Traits{Kind: Computed, PrefersChannelsLast: w.Layout == NCHW} }

// Flops counts a multiply-add for each of a sample's four neighbours.
func (Warp) Flops(operands []Type, _ Type) float64 { return 8 * perElement(operands[0]) }

func (w Warp) Check(operands []Type, result Type) error {
	count := 2
	if w.Find == WarpFlow {
		count = 3
	}
	if err := cmp.Or(checkImages(operands, count, result), checkAlike(operands, count, result)); err != nil {
		return err
	}
	image := operands[0].Shape
	pixels := w.Layout.Images(image)
	pixels.C = 2
	flow := w.Layout.Shape(pixels)
	if err := checkShape("the flow", operands[1].Shape, flow); err != nil {
		return err
	}
	if w.Find == WarpFlow {
		return cmp.Or(checkShape("the output", operands[2].Shape, image), checkShape("the result", result.Shape, flow))
	}
	return checkShape("the result", result.Shape, image)
}

// Adjoint holds for the output, as a function of the image.
func (w Warp) Adjoint(int) (Primitive, []int) {
	w.Find = WarpImage
	return w, []int{0, 1}
}

func (w Warp) ChannelsLast() Primitive {
	return ifNCHW(w.Layout, Warp{w.Find, w.Border, w.Order, NHWC})
}
