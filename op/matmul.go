package op

import (
	"fmt"

	"github.com/eddy/eddy/ir"
)

// MatMul is [ir.MatMul].
type MatMul ir.MatMul

func (MatMul) Name() string { return "matmul" }

func (m MatMul) Lower(args []Arg) (Call, error) {
	if err := floats(args, 2); err != nil {
		return Call{}, err
	}
	var batch [2]ir.Shape
	var rows, cols [2]int
	for i, a := range args {
		split := len(a.Shape) - 2
		if split < 0 {
			return Call{}, fmt.Errorf("needs at least 2 axes, but an argument has shape %v", a.Shape)
		}
		batch[i], rows[i], cols[i] = a.Shape[:split], a.Shape[split], a.Shape[split+1]
		if m.Transpose[i] {
			rows[i], cols[i] = cols[i], rows[i]
		}
	}
	if cols[0] != rows[1] {
		return Call{}, fmt.Errorf("shapes %v and %v: %d columns meet %d rows", args[0].Shape, args[1].Shape, cols[0], rows[1])
	}
	shape, err := broadcast(batch[0], batch[1])
	return NewCall(ir.MatMul(m), args[0].Shaped(append(shape, rows[0], cols[1])), 2), err
}

// StackMatrices puts a batch of matrices one below the other: it joins all axes but the last.
type StackMatrices struct{}

func (StackMatrices) Name() string { return "stack_matrices" }

func (StackMatrices) Lower(args []Arg) (Call, error) {
	if err := arity(args, 1); err != nil {
		return Call{}, err
	}
	shape := args[0].Shape
	last, err := Axis(-1, len(shape))
	if err != nil {
		return Call{}, err
	}
	return NewCall(ir.Reshape{}, args[0].Shaped(ir.Shape{shape[:last].Size(), shape[last]}), 1), nil
}
