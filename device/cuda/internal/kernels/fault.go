package kernels

import (
	"errors"
	"fmt"

	"github.com/eddy/eddy/ir"
)

// Fault is where a kernel reports operands that it refuses. It lies in the host's memory.
type Fault struct{ Kind, Index, Length int }

const (
	outOfRange = iota + 1
	dividedByZero
	castOutOfRange  // Index is the element's place, and Length the target type.
	powerOverflowed // Index is the base, and Length the exponent.
)

// Take returns the fault as an error, if there is one, and clears it.
func (f *Fault) Take() (err error) {
	switch f.Kind {
	case outOfRange:
		err = fmt.Errorf("index %d is out of range for length %d", f.Index, f.Length)
	case dividedByZero:
		err = errors.New("integer divide by zero")
	case castOutOfRange:
		err = fmt.Errorf("element %d is out of range for %v", f.Index, ir.DType(f.Length))
	case powerOverflowed:
		err = fmt.Errorf("%d to the power %d overflows its integer type", f.Index, f.Length)
	}
	*f = Fault{}
	return err
}
