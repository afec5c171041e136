package ir

import (
	"cmp"
	"errors"
	"slices"
)

// Epilogue is a convolution or a matrix product, and element-wise work on each block of its result while that is in the cache.
// It takes the product's operands and then the rest of the work's. The work's own first operand is the product.
type Epilogue struct {
	Product  Primitive // a [Conv] or a [MatMul]
	Operands int       // how many the product takes
	Work     Loop      // with no reduction, and one result of the product's type
}

func (e Epilogue) Name() string   { return e.Product.Name() + "+" + e.Work.Name() }
func (e Epilogue) Traits() Traits { return Traits{Kind: Computed} }

// workOperands lists the types of the work's operands.
func (e Epilogue) workOperands(operands []Type, result Type) []Type {
	return slices.Concat([]Type{result}, operands[e.Operands:])
}

func (e Epilogue) Flops(operands []Type, result Type) float64 {
	return e.Product.Flops(operands[:e.Operands], result) + e.Work.Flops(e.workOperands(operands, result), result)
}

func (e Epilogue) Check(operands []Type, result Type) error {
	if e.Operands < 0 || e.Operands > len(operands) {
		return errors.New("it lacks the product's operands")
	}
	if err := cmp.Or(e.Product.Check(operands[:e.Operands], result), e.Work.Check(e.workOperands(operands, result), result)); err != nil {
		return err
	}
	return require(e.Work.IsMap(), "its work must be element-wise, and have one result")
}

func (e Epilogue) Expand(into *Program, v *Value) []*Value {
	product := into.Append(v.Origin, e.Product, v.Type, v.Operands[:e.Operands]...)
	return []*Value{into.Append(v.Origin, e.Work, v.Type, slices.Concat([]*Value{product}, v.Operands[e.Operands:])...)}
}

// IsMap reports whether the loop has one result, and computes nothing but element-wise functions of that shape.
func (l Loop) IsMap() bool {
	return len(l.Body.Outputs) == 1 && !slices.ContainsFunc(l.Body.Values, func(v *Value) bool {
		_, isInput := v.Primitive.(Input)
		return !isInput && (!IsElementwise(v.Primitive) || !v.Type.Equal(l.Body.Outputs[0].Type))
	})
}
