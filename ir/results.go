package ir

import (
	"cmp"
)

// MultiResult is a primitive whose kernel may write several results. Its value in a
// program is the first of them, and an [Extract] of that value names each of the others.
type MultiResult interface {
	Primitive
	// CheckOperands returns an error unless the primitive takes operands of these types.
	CheckOperands(operands []Type) error
	// Results lists the types of all the results, for operands that it takes.
	Results(operands []Type) []Type
}

// ResultTypes lists the results of any primitive, given the first.
func ResultTypes(p Primitive, operands []Type, first Type) []Type {
	if strided, ok := p.(Strided); ok {
		p = strided.Of
	}
	if multi, ok := p.(MultiResult); ok {
		return multi.Results(operands)
	}
	return []Type{first}
}

// Extract is a further result of its operand, whose primitive is a [MultiResult]. Index counts from that operand's own result, which is 0.
type Extract struct{ Index int }

func (Extract) Name() string               { return "extract" }
func (Extract) Traits() Traits             { return Traits{Kind: Extracted} }
func (Extract) Flops([]Type, Type) float64 { return 0 }

func (e Extract) Check(operands []Type, _ Type) error {
	return cmp.Or(checkArity(operands, 1), require(e.Index > 0, "the first result needs no extracting"))
}

// ResultTypes lists the types of all that v's kernel writes.
func (v *Value) ResultTypes() []Type { return ResultTypes(v.Primitive, TypesOf(v.Operands), v.Type) }
