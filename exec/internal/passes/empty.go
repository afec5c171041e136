package passes

import "github.com/eddy/eddy/ir"

// removeEmpty leaves no work on tensors of no elements, so that no kernel needs to handle one.
// An empty value that is fetched, or that a host function takes, becomes a literal.
func removeEmpty(p *ir.Program) *ir.Program {
	typeOf := func(v *ir.Value) ir.Type { return v.Type }
	return rewrite(p, func(next *ir.Program, v *ir.Value, operands []*ir.Value) *ir.Value {
		kept, isZeros := ir.WithoutEmpty(v.Primitive, v.Type, operands, typeOf)
		_, isHost := v.Primitive.(ir.Host)
		switch {
		case v.Type.Shape.IsEmpty() && !isHost:
			return next.Append(v.Origin, ir.Literal{}, v.Type)
		case isZeros:
			scalar := ir.NewTensor(v.Type.Shaped(nil))
			zero := next.Append(v.Origin, ir.Literal{Data: scalar.Data}, scalar.Type)
			return next.Append(v.Origin, ir.Broadcast{}, v.Type, zero)
		}
		return next.Keep(v, kept)
	})
}
