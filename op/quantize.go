package op

import (
	"fmt"
	"math"

	"github.com/eddy/eddy/ir"
)

// Quantize is [ir.Quantize].
type Quantize ir.Quantize

func (Quantize) Name() string { return "quantize" }

func (q Quantize) Lower(args []Arg) (Call, error) {
	if err := floats(args, 1); err != nil {
		return Call{}, err
	}
	if q.Range < 1e-30 || q.Range > 1e30 || math.IsNaN(q.Range) {
		return Call{}, fmt.Errorf("the range must be from 1e-30 to 1e30, but is %v", q.Range)
	}
	return NewCall(ir.Quantize(q), args[0].Type, 1), nil
}
