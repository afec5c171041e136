package converter

import (
	"math"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
)

func (c *call) cumSum(p ir.CumSum) *model.Value {
	return c.x.value.Do("CumSum", model.Scalar(ir.Int64, float64(p.Axis))).With("reverse", flag(p.Reverse))
}

// flag is a bool as ONNX's attributes hold it.
func flag(isSet bool) int {
	if isSet {
		return 1
	}
	return 0
}

// topK ranks a NaN as an infinity, and an infinity as the largest finite number, since ONNX leaves the rank of NaN open.
func (c *call) topK(p ir.TopK) *model.Value {
	keys := c.x.value
	switch {
	case c.x.DType.Size() == 1:
		keys = keys.Cast(ir.Int32)
	case c.x.DType.IsFloat() && !c.Finite:
		largest := math.MaxFloat64
		if c.x.DType == ir.Float32 {
			largest = math.MaxFloat32
		}
		keys = isNumber(keys).Do("Where", keys.Do("Min", c.x.scalar(largest)), c.x.scalar(math.Inf(1)))
	}
	return keys.Do("TopK", c.out[p.Axis].vector()).With("axis", p.Axis).With("largest", flag(!p.Smallest)).Second()
}

func (c *call) put(p ir.Put) *model.Value {
	if p.Gradient {
		return c.decline()
	}
	return c.x.value.Do("ScatterElements", checkedPlaces(c.Operands[1]), c.Operands[2].value).With("axis", p.Axis)
}
