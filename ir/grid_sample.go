package ir

import "cmp"

// SampleRole names one of the three tensors of a [GridSample].
type SampleRole uint8

// The image and the grid are found as gradients.
const (
	SampleOutput SampleRole = iota // from (image, grid)
	SampleImage                    // from (output, grid)
	SampleGrid                     // from (image, grid, output)
)

// SampleMode is how an image is interpolated between its pixels.
type SampleMode uint8

// The modes, as PyTorch defines them.
const (
	SampleBilinear SampleMode = iota
	SampleNearest             // halves go to the even pixel
	SampleBicubic             // Keys' kernel, with a = -0.75
)

// SamplePadding is what lies outside an image.
type SamplePadding uint8

// The paddings. Bicubic sampling applies them to each of its taps, and the other modes to the position.
const (
	OutsideZeros SamplePadding = iota
	OutsideBorder
	OutsideReflection
)

// Coordinates says how the numbers in a grid stand for positions in an image.
type Coordinates uint8

// The kinds of coordinates.
const (
	UnitEdges    Coordinates = iota // -1 and 1 are the image's outer edges
	UnitCorners                     // -1 and 1 are the centres of its first and last pixels
	Displacement                    // pixels from the output pixel's own place, as in optical flow
)

// GridSample interpolates an image at the positions in a grid, which is an image whose two channels are x and y.
// Order counts how often the samples are first differentiated by the grid's x and y.
type GridSample struct {
	Find        SampleRole
	Mode        SampleMode
	Padding     SamplePadding
	Coordinates Coordinates
	Order       [2]int
	Layout      Layout
}

func (g GridSample) Name() string {
	return [...]string{"grid_sample", "grid_sample_image", "grid_sample_grid"}[g.Find]
}

func (g GridSample) Traits() Traits {
	return Traits{Kind: Computed, PrefersChannelsLast: g.Layout == NCHW}
}

// Taps is the number of pixels that a sample reads along one axis.
func (g GridSample) Taps() int {
	return [...]int{SampleBilinear: 2, SampleNearest: 1, SampleBicubic: 4}[g.Mode]
}

// Shapes returns the shapes of the image and of the output, wherever the role puts them.
func (g GridSample) Shapes(operands []Type, result Type) (image, output Shape) {
	switch g.Find {
	case SampleImage:
		return result.Shape, operands[0].Shape
	case SampleGrid:
		return operands[0].Shape, operands[2].Shape
	}
	return operands[0].Shape, result.Shape
}

// SampleAxis is the geometry of a [GridSample] along one axis of its image, in pixels.
type SampleAxis struct {
	Length int
	// The coordinate c of output pixel i stands for the position Scale*c + Offset + Step*i.
	Scale, Offset, Step float64
	// Reflection mirrors positions about Low and Low + Span.
	Low, Span float64
}

// Axis returns the geometry along an axis of the image that has that length.
func (g GridSample) Axis(length int) SampleAxis {
	n := float64(length)
	switch g.Coordinates {
	case UnitEdges:
		return SampleAxis{Length: length, Scale: n / 2, Offset: (n - 1) / 2, Low: -0.5, Span: n}
	case UnitCorners:
		return SampleAxis{Length: length, Scale: (n - 1) / 2, Offset: (n - 1) / 2, Span: n - 1}
	}
	return SampleAxis{Length: length, Scale: 1, Step: 1, Low: -0.5, Span: n}
}

// Flops counts a multiply-add for each pixel that a sample reads.
func (g GridSample) Flops(operands []Type, result Type) float64 {
	_, output := g.Shapes(operands, result)
	return float64(2 * g.Taps() * g.Taps() * output.Size())
}

func (g GridSample) Check(operands []Type, result Type) error {
	count := 2
	if g.Find == SampleGrid {
		count = 3
	}
	if err := cmp.Or(checkImages(operands, count, result), checkAlike(operands, count, result)); err != nil {
		return err
	}
	image, output := g.Shapes(operands, result)
	grid := g.Layout.Images(output)
	grid.C = 2
	return cmp.Or(
		require(g.Mode <= SampleBicubic && g.Padding <= OutsideReflection && g.Coordinates <= Displacement, "an attribute is unknown"),
		checkShape("the output", output, g.Layout.Resized(image, grid.Size())),
		checkShape("the grid", operands[1].Shape, g.Layout.Shape(grid)),
		require(g.Find != SampleGrid || result.Equal(operands[1]), "the result must have the grid's shape"),
	)
}

// Adjoint holds for the output, as a function of the image.
func (g GridSample) Adjoint(int) (Primitive, []int) {
	g.Find = SampleImage
	return g, []int{0, 1}
}

func (g GridSample) channelsLast() Primitive {
	moved := g
	moved.Layout = NHWC
	return ifNCHW(g.Layout, moved)
}

// CubicWeights holds the weights of [SampleBicubic] as polynomials in the position's fraction. It is
// indexed by the order of the derivative, then by the tap, and then by the power. Higher orders are 0, as the last is.
var CubicWeights = func() (orders [5][4][4]float64) {
	const a = -0.75
	orders[0] = [4][4]float64{{0, a, -2 * a, a}, {1, 0, -a - 3, a + 2}, {0, -a, 2*a + 3, -a - 2}, {0, 0, a, -a}}
	for order := 1; order < len(orders); order++ {
		for tap, c := range orders[order-1] {
			orders[order][tap] = [4]float64{c[1], 2 * c[2], 3 * c[3], 0}
		}
	}
	return orders
}()
