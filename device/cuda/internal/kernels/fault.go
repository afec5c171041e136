package kernels

import (
	"errors"
	"fmt"
)

// Fault is where a kernel reports operands that it refuses. It lies in the host's memory.
type Fault struct{ Kind, Index, Length int }

const (
	outOfRange = iota + 1
	dividedByZero
)

// Take returns the fault as an error, if there is one, and clears it.
func (f *Fault) Take() (err error) {
	switch f.Kind {
	case outOfRange:
		err = fmt.Errorf("index %d is out of range for length %d", f.Index, f.Length)
	case dividedByZero:
		err = errors.New("integer divide by zero")
	}
	*f = Fault{}
	return err
}
