package op

import (
	"errors"
	"fmt"

	"github.com/eddy/eddy/ir"
)

// Formula is one result of a composite primitive that takes all of the op's arguments. The ops for its several
// results run as one, if they have the same arguments. Label is what errors call it.
type Formula struct {
	Label  string
	Of     ir.Formula
	Result int
}

func (f Formula) Name() string { return f.Label }

func (f Formula) Lower(args []Arg) (Call, error) {
	types := make([]ir.Type, len(args))
	for i, a := range args {
		types[i] = a.Type
	}
	if err := f.Of.CheckOperands(types); err != nil {
		return Call{}, fmt.Errorf("%v: %w", types, err)
	}
	results := f.Of.Results(types)
	if f.Result < 0 || f.Result >= len(results) {
		return Call{}, fmt.Errorf("there is no result %d among %d", f.Result, len(results))
	}
	return NewCall(ir.ResultOf{Of: f.Of, Index: f.Result}, results[f.Result], len(args)), nil
}

// Norm is the output of an [ir.Norm]. Unlike a plain [Formula], it has a composite for its gradient.
type Norm struct {
	Label string
	ir.Norm
}

func (n Norm) Name() string                   { return n.Label }
func (n Norm) Lower(args []Arg) (Call, error) { return n.Formula(ir.NormOutput).Lower(args) }

// Formula returns the op for any of the norm's results.
func (n Norm) Formula(result int) Formula { return Formula{n.Label, n.Norm, result} }

// Switch is one of two ops, by a condition that is its last argument and is read as [If]'s is. Yes takes the
// first YesArgs arguments, and No all but the condition. Unlike with If, only the op that is chosen has a backward pass.
type Switch struct {
	Yes, No Op
	YesArgs int
}

func (s Switch) Name() string { return s.Yes.Name() }

func (s Switch) Lower(args []Arg) (Call, error) {
	last := len(args) - 1
	if last < s.YesArgs || args[last].Shape.Size() != 1 {
		return Call{}, errors.New("its last argument must be one condition")
	}
	condition, err := args[last].Read()
	if err != nil {
		return Call{}, err
	}
	if condition[0] != 0 {
		return s.Yes.Lower(args[:s.YesArgs])
	}
	return s.No.Lower(args[:last])
}
