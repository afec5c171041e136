package op

import (
	"fmt"

	"github.com/eddy/eddy/ir"
)

// Update changes parameters or state in place. It takes its primitive's operands, and then
// optionally a condition, which is read as that of [If] is: where it is 0, nothing changes.
type Update struct {
	ir.Update

	// Gradual turns an [ir.Assign] into a moving average. It then takes (target, value, momentum, -1), the
	// last two float64 scalars, and moves the target by that fraction of the way to the value.
	Gradual bool

	// Target is what the update changes. While it is frozen, the update does nothing. It may be nil.
	Target Freezable
	// Strict makes it an error, instead, that the target is frozen.
	Strict bool
}

// Freezable is a parameter or state, which may be frozen after its updates have been built.
type Freezable interface {
	fmt.Stringer
	IsFrozen() bool
}

// Name is the primitive's, unless the update is gradual.
func (u Update) Name() string {
	if u.Gradual {
		return "moving_average"
	}
	return u.Update.Name()
}

// primitive returns what computes the update, and how many float64 scalars follow its tensors.
func (u Update) primitive() (p ir.Update, scalars int) {
	switch u.Update.(type) {
	case ir.SGD:
		return u.Update, 2
	case ir.Adam:
		return u.Update, 3
	}
	if u.Gradual {
		// This computes target -= momentum × (target - value). Unlike an assignment it
		// starts from what earlier updates in the run have left, so none of them is lost.
		return ir.SGD{Decay: 1}, 2
	}
	return u.Update, 0
}

func (u Update) Lower(args []Arg) (Call, error) {
	primitive, scalars := u.primitive()
	tensors := primitive.Changes() + 1
	operands, conditions := args, []Arg(nil)
	if len(args) == tensors+scalars+1 {
		operands, conditions = args[:len(args)-1], args[len(args)-1:]
	}
	if err := checkUpdateOperands(operands, tensors, scalars); err != nil {
		return Call{}, err
	}
	unchanged := literal(ir.NewTensor(ir.Type{}))
	for _, condition := range conditions {
		if holds, err := condition.holds(); err != nil || !holds {
			return unchanged, err
		}
	}
	if u.Target != nil && u.Target.IsFrozen() {
		if u.Strict {
			return Call{}, fmt.Errorf("%v cannot be changed; to keep only optimisers from it, give it the role graph.State with SetRole", u.Target)
		}
		return unchanged, nil
	}
	return NewCall(primitive, ir.Type{}, len(operands)), nil
}

// checkUpdateOperands checks for some tensors of one type, followed by some float64 scalars.
func checkUpdateOperands(args []Arg, tensors, scalars int) error {
	if err := arity(args, tensors+scalars); err != nil {
		return err
	}
	if scalars > 0 {
		if err := floats(args[:1], 1); err != nil {
			return err
		}
	}
	for i, a := range args {
		want := args[0].Type
		if i >= tensors {
			want = ir.Type{DType: ir.Float64}
		}
		if !a.Equal(want) {
			return fmt.Errorf("argument %d must be %v, but is %v", i, want, a.Type)
		}
	}
	return nil
}

// holds reads a condition, and reports whether it is other than 0.
func (a Arg) holds() (bool, error) {
	if a.Shape.Size() != 1 {
		return false, fmt.Errorf("a condition must have one element, but is %v", a.Type)
	}
	values, err := a.Read()
	return err == nil && values[0] != 0, err
}
