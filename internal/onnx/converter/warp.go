package converter

import (
	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
)

// warp is a GridSample, whose positions run from -1 to 1 between the image's outer edges.
func (c *call) warp(p ir.Warp) *model.Value {
	if p.Find != ir.WarpOutput || p.Order != [2]int{} {
		return c.decline()
	}
	x, flow := c.x, c.Operands[1].value
	var grid [2]*model.Value
	for component, pixels := range []*model.Value{x.lengths[3].indices(), x.lengths[2].indices().Unsqueeze(1)} {
		side := x.lengths[3-component].as(x.DType)
		fromCentre := pixels.Cast(x.DType).Do("Sub", side.Do("Sub", x.scalar(1)).Do("Mul", x.scalar(0.5)))
		grid[component] = slice(flow, 1, component, fixed(1)).Do("Add", fromCentre).Do("Div", side.Do("Mul", x.scalar(0.5)))
	}
	// Past ±4 a position is outside any image, and runtimes turn it into an integer.
	positions := model.Concat(1, grid[:]...).Do("Clip", x.scalar(-4), x.scalar(4)).Transpose(ir.ToNHWC.Order...)
	outside := "zeros"
	if p.Border {
		outside = "border"
	}
	return x.value.Do("GridSample", positions).With("mode", "bilinear").With("padding_mode", outside).With("align_corners", 0)
}
