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
	sum.Shape = t.Shape // Gorgonia drops and adds axes of length 1.
	if err := addTo(sum, t); err != nil || shared {
		return err
	}
	return values.Write(held, sum) // The value is a view with gaps, of which sum is a copy.
}

// smallTensor is the number of elements below which a plain loop takes less time than compiling a kernel does.
const smallTensor = 4096

func addTo(sum, t ir.Tensor) error {
	switch small := t.Shape.Size() < smallTensor; {
	case small && t.DType == ir.Float32:
		addEach(ir.Reinterpret[float32](sum.Data), ir.Reinterpret[float32](t.Data))
	case small && t.DType == ir.Float64:
		addEach(ir.Reinterpret[float64](sum.Data), ir.Reinterpret[float64](t.Data))
	default:
		return cpu.EvaluateInto(sum, ir.Add, sum, t)
	}
	return nil
}

func addEach[T float32 | float64](sums, terms []T) {
	for i, term := range terms {
		sums[i] += term
	}
}
