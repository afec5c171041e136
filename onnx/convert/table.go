// Package convert says what the conversion to ONNX may give each target: an NPU, or a vendor's compiler.
// docs/npu.md describes the targets.
package convert

import (
	"fmt"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Table says what a target accepts. Its zero value accepts all that ONNX can express.
type Table struct {
	Name      string
	Types     []ir.DType // the element types that it computes with; nil for all
	Operators []string   // ONNX's operators that it has; nil for all

	Interpolation  *Interpolation // nil for all
	NoAdaptivePool bool           // it takes sliding and global pools only
	GlobalAsReduce bool           // it wants a global pool as a reduction
	FixedShapes    bool           // its compiler takes no free lengths
	LosesNaN       bool           // operators such as its Max, Exp and Softmax can turn a NaN or an infinity into a number, so more operators put it back
}

// Interpolation says which interpolations a target accepts, in either layout.
type Interpolation struct {
	Methods           []op.Method
	AlignCorners      bool
	Forward, Backward []ir.DType
}

// Named finds a table in [Tables].
func Named(name string) (Table, error) {
	var names []string
	for _, t := range Tables {
		if t.Name == name {
			return t, nil
		}
		names = append(names, t.Name)
	}
	return Table{}, fmt.Errorf("there is no target %q: choose from %v", name, names)
}
