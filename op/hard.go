package op

import "github.com/eddy/eddy/ir"

// Hard is [ir.Hard], on arguments of one shape.
type Hard struct{ Func ir.Hard }

func (h Hard) Name() string { return h.Func.Name() }

func (h Hard) Lower(args []Arg) (Call, error) {
	if err := floats(args, h.Func.Arity()); err != nil {
		return Call{}, err
	}
	return NewCall(h.Func, args[len(args)-1].Type, len(args)), nil
}
