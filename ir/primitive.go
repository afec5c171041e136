package ir

import "fmt"

// Primitive is one computation that a device can be asked to run. It holds no
// shapes: those are the types of its operands and of its result.
type Primitive interface {
	Name() string
}

// Linear is a primitive that is linear in some of its operands.
type Linear interface {
	Primitive
	// Adjoint returns the transposed map of operand i, and the positions of
	// the operands that it takes, with the result's gradient standing at i.
	Adjoint(i int) (Primitive, []int)
}

// only is the operand list of an adjoint that takes the gradient alone.
var only = []int{0}

// Input is a tensor that is bound to a slot of the program for each run.
type Input struct{ Slot int }

// Literal is a tensor that is known when the program is built.
type Literal struct{ Data []byte }

func (l Literal) String() string { return fmt.Sprintf("{%d bytes}", len(l.Data)) }

// Host is a function in Go, which only the CPU runs. It fills out.
type Host struct {
	Label string
	// Stateful says that Run keeps state, so that no two runs of a graph may overlap.
	Stateful bool
	Run      func(out Tensor, in []Tensor) error
}

func (Input) Name() string   { return "input" }
func (Literal) Name() string { return "literal" }
func (h Host) Name() string  { return h.Label }
