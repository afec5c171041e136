package convert

import (
	"fmt"
	"slices"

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
		if names = append(names, t.Name); t.Name == name {
			return t, nil
		}
	}
	return Table{}, fmt.Errorf("there is no target %q: choose from %v", name, names)
}

// admits checks all but the operators, which are known only after the conversion.
func (t Table) admits(c Call) error {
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
		if t.NoAdaptivePool && isAdaptive(o) && !o.Global {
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
