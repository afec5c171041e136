package converter

import (
	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
)

// hard is written with Clip, which every target has.
func (c *call) hard(f ir.Hard) *model.Value {
	x, six := c.x.value, c.x.scalar(6)
	sigmoid := x.Do("Add", c.x.scalar(3)).Do("Clip", c.x.scalar(0), six).Do("Div", six)
	switch f {
	case ir.ReLU6:
		return x.Do("Clip", c.x.scalar(0), six)
	case ir.HardSigmoid:
		return sigmoid
	case ir.HardSwish:
		return x.Do("Mul", sigmoid)
	}
	return c.decline()
}
