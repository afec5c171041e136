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

// topK ranks in float64, unless all is finite: ONNX leaves NaN open, so that becomes the one value above an infinity's.
func (c *call) topK(p ir.TopK) *model.Value {
	keys := c.x.value
	switch {
	case c.x.DType.Size() == 1:
		keys = keys.Cast(ir.Int32)
	case c.x.DType.IsFloat() && !c.Finite:
		wide := keys.Cast(ir.Float64)
		capped := wide.Do("Min", model.Scalar(ir.Float64, math.MaxFloat64))
		keys = isNumber(keys).Do("Where", capped, model.Scalar(ir.Float64, math.Inf(1)))
	}
	return keys.Do("TopK", c.out[p.Axis].vector()).With("axis", p.Axis).With("largest", flag(!p.Smallest)).Second()
}

func (c *call) put(p ir.Put) *model.Value {
	if p.Gradient {
		return c.decline()
	}
	return c.x.value.Do("ScatterElements", checkedPlaces(c.Operands[1]), c.Operands[2].value).With("axis", p.Axis)
}
