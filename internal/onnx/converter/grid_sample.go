package converter

import (
	"math"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

var (
	sampleModes    = [...]string{ir.SampleBilinear: "bilinear", ir.SampleNearest: "nearest", ir.SampleBicubic: "bicubic"}
	samplePaddings = [...]string{ir.OutsideZeros: "zeros", ir.OutsideBorder: "border", ir.OutsideReflection: "reflection"}
)

func (c *call) sampledLengths(o op.GridSample) []*length {
	x, grid := c.x.lengths, c.Operands[1].lengths
	c.fix(grid[1])
	if o.Coordinates == ir.Displacement {
		return c.changing([]int{0, 2, 3}, func(axis int) *length { return c.agree(x[axis], grid[axis]) })
	}
	return []*length{c.agree(x[0], grid[0]), x[1], grid[2], grid[3]}
}

func (c *call) gridSample(p ir.GridSample) *model.Value {
	if p.Find != ir.SampleOutput || p.Order != [2]int{} {
		return c.decline()
	}
	x, grid := c.x, c.Operands[1].value
	if p.Coordinates == ir.Displacement {
		var components [2]*model.Value
		for i, pixels := range []*model.Value{x.lengths[3].indices(), x.lengths[2].indices().Unsqueeze(1)} {
			components[i] = unitPosition(x, 3-i, slice(grid, 1, i, fixed(1)).Do("Add", pixels.Cast(x.DType)))
		}
		grid = model.Concat(1, components[:]...)
	}
	return c.sampled(x.value, grid.Transpose(ir.ToNHWC.Order...), p)
}

// unitPosition turns a position along an axis of some images from pixels into ONNX's units, which run from -1 to 1 between the outer edges.
func unitPosition(images *Tensor, axis int, pixels *model.Value) *model.Value {
	length := images.lengths[axis]
	half, middle := images.scalar(float64(length.n)/2), images.scalar(float64(length.n-1)/2)
	if length.free {
		half = length.as(images.DType).Do("Mul", images.scalar(0.5))
		middle = half.Do("Sub", images.scalar(0.5))
	}
	return pixels.Do("Sub", middle).Do("Div", half)
}

// sampled is ONNX's GridSample.
func (c *call) sampled(images, grid *model.Value, p ir.GridSample) *model.Value {
	clipped := grid
	if p.Padding != ir.OutsideReflection { // Past ±8 every tap is outside any image, and runtimes turn a position into an integer.
		clipped = grid.Do("Clip", c.x.scalar(-8), c.x.scalar(8))
	}
	alignCorners := flag(p.Coordinates == ir.UnitCorners)
	y := images.Do("GridSample", clipped).With("mode", sampleModes[p.Mode]).With("padding_mode", samplePaddings[p.Padding]).With("align_corners", alignCorners)
	if c.losesNaN() {
		return hasNaN(grid, 3).Transpose(ir.ToNCHW.Order...).Do("Where", c.x.scalar(math.NaN()), y)
	}
	return y
}

func (c *call) windowCorrelationLengths() []*length {
	a, b, centres := c.x.lengths, c.Operands[1].lengths, c.Operands[2].lengths
	c.fix(a[1], b[1], centres[1])
	c.agree(a[0], b[0], centres[0])
	c.agree(a[2], centres[2])
	c.agree(a[3], centres[3])
	return []*length{a[0], c.out[1], a[2], a[3]} // The conversion needs their values, which those from agree may lack.
}

// windowCorrelation forms the volume of all pairs of pixels and samples that, as RAFT does, since ONNX has no cheaper way.
func (c *call) windowCorrelation(p ir.WindowCorrelation) *model.Value {
	if p.Find != ir.CorrelationCost || p.Order != [2]int{} {
		return c.decline()
	}
	a, b, centres := c.x, c.Operands[1], c.Operands[2].value
	planes := func(x *model.Value) *model.Value { return x.Do("Reshape", model.Ints(0, 0, -1)) } // 0 keeps a length
	pairs := planes(a.value).Transpose(0, 2, 1).Do("MatMul", planes(b.value))
	volume := pairs.Do("Reshape", vector(fixed(-1), fixed(1), b.lengths[2], b.lengths[3]))

	side := p.Side()
	var components [2]*model.Value
	for i := range components {
		offsets := make([]float64, side*side)
		for cell := range offsets {
			offsets[cell] = float64(cell%side - p.Radius)
			if isMajor := (i == 0) == p.XMajor; isMajor {
				offsets[cell] = float64(cell/side - p.Radius)
			}
		}
		window := model.Constant(ir.TensorOf(a.Shaped(ir.Shape{side, side, 1}), offsets...))
		components[i] = unitPosition(b, 3-i, slice(centres, 1, i, fixed(1)).Reshape(-1, 1, 1, 1).Do("Add", window))
	}
	costs := c.sampled(volume, model.Concat(3, components[:]...), ir.GridSample{})
	return reshape(costs, ir.Permute(c.out, ir.ToNHWC.Order)...).Transpose(ir.ToNCHW.Order...).Do("Mul", a.scalar(p.Scale))
}
