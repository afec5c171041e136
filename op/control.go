package op

import (
	"fmt"

	"github.com/eddy/eddy/ir"
)

// Constant is a tensor that never changes.
type Constant struct{ Value ir.Tensor }

func (Constant) Name() string                { return "constant" }
func (c Constant) Lower([]Arg) (Call, error) { return literal(c.Value), nil }

func literal(t ir.Tensor) Call { return Call{Primitive: ir.Literal{Data: t.Data}, Type: t.Type} }

// StopGradient is its argument, with no gradient.
type StopGradient struct{}

func (StopGradient) Name() string { return "stop_gradient" }

func (StopGradient) Lower(args []Arg) (Call, error) {
	if err := arity(args, 1); err != nil {
		return Call{}, err
	}
	return NewCall(ir.Reshape{}, args[0].Type, 1), nil
}

// If takes (yes, no, condition), and is no if the condition is 0, and otherwise yes.
// The condition is read while a plan is made, so the plan holds only the branch that is taken.
type If struct{}

func (If) Name() string { return "if" }

func (If) Lower(args []Arg) (Call, error) {
	if err := arity(args, 3); err != nil {
		return Call{}, err
	}
	if !args[0].Equal(args[1].Type) || args[2].Shape.Size() != 1 {
		return Call{}, fmt.Errorf("needs two branches of one type and one condition, not %v, %v and %v", args[0].Type, args[1].Type, args[2].Type)
	}
	condition, err := args[2].Read()
	if err != nil {
		return Call{}, err
	}
	taken := 0
	if condition[0] == 0 {
		taken = 1
	}
	return Call{ir.Reshape{}, []int{taken}, args[0].Type}, nil
}

// After is its first argument, once the others have been computed. It makes an update
// run whenever a value is computed, or holds a recomputation back until it is needed.
type After struct{}

func (After) Name() string { return "after" }

func (After) Lower(args []Arg) (Call, error) {
	if len(args) < 2 {
		return Call{}, arity(args, 2)
	}
	return NewCall(ir.After{}, args[0].Type, len(args)), nil
}

// Join is a scalar 0 that depends on all its arguments.
type Join struct{}

func (Join) Name() string { return "join" }

func (Join) Lower(args []Arg) (Call, error) { return NewCall(ir.Join{}, ir.Type{}, len(args)), nil }

// Matching is its first argument, once it has checked that the second has the same shape.
// Label is what errors call it.
type Matching struct{ Label string }

func (m Matching) Name() string { return m.Label }

func (Matching) Lower(args []Arg) (Call, error) {
	if err := arity(args, 2); err != nil {
		return Call{}, err
	}
	if !args[0].Equal(args[0].Shaped(args[1].Shape)) {
		return Call{}, fmt.Errorf("shapes %v and %v must be equal", args[0].Shape, args[1].Shape)
	}
	return NewCall(ir.Reshape{}, args[0].Type, 1), nil
}
