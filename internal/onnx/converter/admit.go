package converter

import (
	"fmt"
	"slices"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/onnx/convert"
	"github.com/eddy/eddy/op"
)

// admit holds a call to a table's types, pools and interpolations. Its operators are known, and checked, only after the conversion.
func admit(t convert.Table, c Call) error {
	types := []ir.DType{c.Result.DType}
	for _, operand := range c.Operands {
		types = append(types, operand.DType)
	}
	for _, dtype := range types {
		if t.Types != nil && !slices.Contains(t.Types, dtype) {
			return fmt.Errorf("%s takes no %v", t.Name, dtype)
		}
	}
	switch c.Primitive.(type) {
	case ir.Resample, ir.MaxPool:
	default:
		return nil
	}
	origin := c.Op
	adjoint, backward := origin.(op.Adjoint)
	if backward {
		origin = adjoint.Of
	}
	switch o := origin.(type) {
	case op.Pool:
		if t.NoAdaptivePool && o.IsAdaptive() && !o.Global {
			return fmt.Errorf("%s has no adaptive pooling", t.Name)
		}
	case op.Interpolate:
		switch i := t.Interpolation; {
		case i == nil:
		case !slices.Contains(i.Methods, o.Method):
			return fmt.Errorf("%s interpolates by %v only, not by %v", t.Name, i.Methods, o.Method)
		case o.AlignCorners && !i.AlignCorners:
			return fmt.Errorf("%s does not interpolate with AlignCorners", t.Name)
		case !backward && !slices.Contains(i.Forward, c.Result.DType), backward && !slices.Contains(i.Backward, c.Result.DType):
			return fmt.Errorf("%s has no %s of %v", t.Name, c.Op.Name(), c.Result.DType)
		}
	}
	return nil
}
