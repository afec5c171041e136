package op

import (
	"fmt"

	"github.com/eddy/eddy/ir"
)

// Update changes parameters in place; its primitive lists the arguments.
type Update struct{ ir.Update }

func (u Update) Lower(args []Arg) (Call, error) {
	tensors, scalars := u.Changes()+1, 0
	switch u.Update.(type) {
	case ir.SGD:
		scalars = 2
	case ir.Adam:
		scalars = 3
	}
	if err := arity(args, tensors+scalars); err != nil {
		return Call{}, err
	}
	if scalars > 0 {
		if err := floats(args[:1], 1); err != nil {
			return Call{}, err
		}
	}
	for i, a := range args {
		want := args[0].Type
		if i >= tensors {
			want = ir.Type{DType: ir.Float64}
		}
		if !a.Equal(want) {
			return Call{}, fmt.Errorf("argument %d must be %v, but is %v", i, want, a.Type)
		}
	}
	return NewCall(u.Update, ir.Type{}, len(args)), nil
}
