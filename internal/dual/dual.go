// Package dual adds to the gradients that Gorgonia's nodes hold beside their values.
package dual

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// Add adds a tensor to a value of its element type and size, in place.
func Add(held gorgonia.Value, t ir.Tensor) error {
	sum, shared, err := values.Read(held)
	if err != nil {
		return err
	}
	if sum.DType != t.DType || sum.Bytes() != t.Bytes() {
		return fmt.Errorf("%v cannot be added to %v", t.Type, sum.Type)
	}
	sum.Shape = t.Shape // Gorgonia drops and adds axes of length 1
	if err := cpu.EvaluateInto(sum, ir.Add, sum, t); err != nil || shared {
		return err
	}
	return values.Write(held, sum)
}
