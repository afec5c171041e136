package passes

import (
	"slices"

	"github.com/eddy/eddy/ir"
)

// assignLayouts moves images to channels-last. A primitive moves if it prefers
// to, or if an operand has moved. Each gets transposes on both sides; simplify
// then cancels them between neighbours, which leaves only those at the edges.
func (t target) assignLayouts(p *ir.Program) *ir.Program {
	return p.Rewrite(func(next *ir.Program, v *ir.Value, operands []*ir.Value) *ir.Value {
		reshape := func(x *ir.Value, shape ir.Shape) *ir.Value {
			return next.Append(v.Origin, ir.Reshape{}, x.Type.Shaped(shape), x)
		}
		transpose := func(x *ir.Value, by ir.Transpose) *ir.Value {
			if len(x.Type.Shape) < 4 {
				x = reshape(x, x.Type.Shape.Raised(4))
			}
			return next.Append(v.Origin, by, x.Type.Shaped(ir.Permute(x.Type.Shape, by.Order)), x)
		}
		if t.Fuses(v) {
			return next.Keep(v, operands)
		}
		if v.Primitive == (ir.After{}) { // it reads no data, so it can stand before any transpose
			firstMoved := hasMoved(operands[0])
			for i, operand := range operands {
				if hasMoved(operand) {
					operands[i] = operand.Operands[0]
				}
			}
			if firstMoved {
				return transpose(next.Append(v.Origin, v.Primitive, operands[0].Type, operands...), ir.ToNCHW)
			}
		}
		if !shouldMove(v, operands) {
			return next.Keep(v, operands)
		}
		for i, operand := range operands {
			if !ir.IsFilter(v.Primitive, i) {
				operands[i] = transpose(operand, ir.ToNHWC)
			}
		}
		moved := v.Primitive.(ir.Movable).ChannelsLast()
		if ir.IsFilter(v.Primitive, ir.Result) {
			return next.Append(v.Origin, moved, v.Type, operands...)
		}
		shape := ir.Permute(v.Type.Shape.Raised(4), ir.ToNHWC.Order)
		result := transpose(next.Append(v.Origin, moved, v.Type.Shaped(shape), operands...), ir.ToNCHW)
		if len(v.Type.Shape) < 4 {
			return reshape(result, v.Type.Shape)
		}
		return result
	})
}

func shouldMove(v *ir.Value, operands []*ir.Value) bool {
	movable, ok := v.Primitive.(ir.Movable)
	tooDeep := func(v *ir.Value) bool { return len(v.Type.Shape) > 4 }
	if !ok || tooDeep(v) || slices.ContainsFunc(operands, tooDeep) {
		return false
	}
	return ir.PrefersChannelsLast(movable) || slices.ContainsFunc(operands, hasMoved) && movable.ChannelsLast() != nil
}

// hasMoved reports whether v is a channels-last value on its way back.
func hasMoved(v *ir.Value) bool {
	t, ok := v.Primitive.(ir.Transpose)
	return ok && slices.Equal(t.Order, ir.ToNCHW.Order)
}
