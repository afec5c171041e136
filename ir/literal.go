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
