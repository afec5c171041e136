package ir

import (
	"cmp"
	"fmt"
)

// Literal is a tensor that is known when the program is built.
type Literal struct{ Data []byte }

func (Literal) Name() string               { return "literal" }
func (Literal) Traits() Traits             { return Traits{Kind: Bound} }
func (Literal) Flops([]Type, Type) float64 { return 0 }
func (l Literal) String() string           { return fmt.Sprintf("{%d bytes}", len(l.Data)) }

func (l Literal) Check(operands []Type, result Type) error {
	return cmp.Or(checkArity(operands, 0), require(len(l.Data) == result.Bytes(), "its data has another length"))
}

// Constant returns v's number, if it is a literal of one element.
func (v *Value) Constant() (_ float64, ok bool) {
	literal, ok := v.Primitive.(Literal)
	if !ok || v.Type.Shape.Size() != 1 {
		return 0, false
	}
	return Tensor{v.Type, literal.Data}.Values()[0], true
}
