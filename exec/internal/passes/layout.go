package passes

import (
	"slices"

	"github.com/eddy/eddy/ir"
)

// assignLayouts moves images to channels-last. A primitive moves if it prefers
// to, or if an operand has moved. Each gets transposes on both sides; simplify
// then cancels them between neighbours, which leaves only those at the edges.
func (t target) assignLayouts(p *ir.Program) *ir.Program {
	l := &layoutAssigner{permuted: map[*ir.Value]bool{}}
	return rewrite(p, func(next *ir.Program, v *ir.Value, operands []*ir.Value) *ir.Value {
		l.next, l.origin = next, v.Origin
		switch {
		case t.Fuses(v):
		case v.Primitive == (ir.After{}):
			return l.after(v, operands)
		case is[ir.Reshape](v):
			return l.keepMoved(next.Keep(v, operands))
		case shouldMove(v, operands):
			return l.move(v, operands)
		default:
			if moved := l.inMemoryOrder(v, operands); moved != nil {
				return moved
			}
		}
		return next.Keep(v, operands)
	})
}

// layoutAssigner adds the values that stand for one value of the old program.
type layoutAssigner struct {
	next     *ir.Program
	origin   ir.Origin
	permuted map[*ir.Value]bool // transpositions back from the order of memory, other than those from channels-last
}

func (l *layoutAssigner) isMoved(v *ir.Value) bool { return hasMoved(v) || l.permuted[v] }

func (l *layoutAssigner) reshape(x *ir.Value, shape ir.Shape) *ir.Value {
	if slices.Equal(x.Type.Shape, shape) {
		return x
	}
	return l.next.Append(l.origin, ir.Reshape{}, x.Type.Shaped(shape), x)
}

func (l *layoutAssigner) transpose(x *ir.Value, by ir.Transpose) *ir.Value {
	x = l.reshape(x, x.Type.Shape.Raised(len(by.Order)))
	return l.next.Append(l.origin, by, x.Type.Shaped(ir.Permute(x.Type.Shape, by.Order)), x)
}

// after puts an [ir.After] before the transpositions of its operands, since it reads no data.
func (l *layoutAssigner) after(v *ir.Value, operands []*ir.Value) *ir.Value {
	firstMoved := hasMoved(operands[0])
	for i, operand := range operands {
		if hasMoved(operand) {
			operands[i] = operand.Operands[0]
		}
	}
	after := l.next.Append(v.Origin, v.Primitive, operands[0].Type, operands...)
	if firstMoved {
		return l.transpose(after, ir.ToNCHW)
	}
	return after
}

// move computes v in channels-last.
func (l *layoutAssigner) move(v *ir.Value, operands []*ir.Value) *ir.Value {
	for i, operand := range operands {
		if !ir.IsFilter(v.Primitive, i) {
			operands[i] = l.transpose(operand, ir.ToNHWC)
		}
	}
	moved := ir.InChannelsLast(v.Primitive)
	if ir.IsFilter(v.Primitive, ir.Result) {
		return l.next.Append(v.Origin, moved, v.Type, operands...)
	}
	shape := ir.Permute(v.Type.Shape.Raised(4), ir.ToNHWC.Order)
	return l.reshape(l.transpose(l.next.Append(v.Origin, moved, v.Type.Shaped(shape), operands...), ir.ToNCHW), v.Type.Shape)
}

func shouldMove(v *ir.Value, operands []*ir.Value) bool {
	tooDeep := func(v *ir.Value) bool { return len(v.Type.Shape) > 4 }
	if tooDeep(v) || slices.ContainsFunc(operands, tooDeep) {
		return false
	}
	return v.Primitive.Traits().PrefersChannelsLast || slices.ContainsFunc(operands, hasMoved) && ir.InChannelsLast(v.Primitive) != nil
}

// hasMoved reports whether v is a channels-last value on its way back.
func hasMoved(v *ir.Value) bool {
	t, ok := v.Primitive.(ir.Transpose)
	return ok && slices.Equal(t.Order, ir.ToNCHW.Order)
}
