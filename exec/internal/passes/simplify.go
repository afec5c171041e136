package passes

import (
	"fmt"
	"slices"

	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/ir"
)

// foldLimit is the size, in elements, up to which a function of literals is computed once, here.
const foldLimit = 1 << 16

// simplify removes work that changes nothing, folds constants, and computes equal values once.
func simplify(p *ir.Program) *ir.Program {
	s := simplifier{known: map[fingerprint][]*ir.Value{}}
	rewritten := rewrite(p, func(next *ir.Program, v *ir.Value, operands []*ir.Value) *ir.Value {
		s.next = next
		return s.add(&ir.Value{Primitive: v.Primitive, Operands: operands, Type: v.Type, Origin: v.Origin})
	})
	return pruned(rewritten, isUpdate)
}

type simplifier struct {
	next  *ir.Program
	known map[fingerprint][]*ir.Value
}

// fingerprint is equal for values that may be equal.
type fingerprint struct {
	name, detail string
	first, last  *ir.Value
	slot         int
}

// add returns the simplest value that equals v, whose operands are simplified already.
func (s *simplifier) add(v *ir.Value) *ir.Value {
	if simpler := s.rewrite(v); simpler != nil {
		return simpler
	}
	key := fingerprint{name: v.Primitive.Name(), detail: v.Origin.Device}
	switch p := v.Primitive.(type) {
	case ir.Input:
		key.slot = p.Slot
	case ir.Crop: // A tensor may have very many slices.
		key.detail += fmt.Sprint(p.Start)
	case ir.Literal:
		key.slot, key.detail = len(p.Data), string(p.Data[:min(len(p.Data), 64)])
	}
	if len(v.Operands) > 0 {
		key.first, key.last = v.Operands[0], v.Operands[len(v.Operands)-1]
	}
	for _, earlier := range s.known[key] {
		if !isUpdate(v) && isSame(earlier, v) {
			return earlier
		}
	}
	s.known[key] = append(s.known[key], v)
	s.next.Values = append(s.next.Values, v)
	return v
}

// rewrite returns nil if no rule applies.
func (s *simplifier) rewrite(v *ir.Value) *ir.Value {
	if len(v.Operands) == 0 {
		return nil
	}
	as := func(p ir.Primitive, operands ...*ir.Value) *ir.Value {
		return s.add(&ir.Value{Primitive: p, Operands: operands, Type: v.Type, Origin: v.Origin})
	}
	x := v.Operands[0]
	switch p := v.Primitive.(type) {
	case ir.Reshape:
		if x.Type.Equal(v.Type) {
			return x
		}
		if x.Primitive == (ir.Reshape{}) {
			return as(p, x.Operands[0])
		}
	case ir.After:
		if !slices.ContainsFunc(v.Operands[1:], func(v *ir.Value) bool { return !is[ir.Literal](v) }) {
			return x
		}
	case ir.Broadcast, ir.Reduce, ir.Crop, ir.Embed, ir.Concat, ir.Cast:
		if x.Type.DType == v.Type.DType && x.Type.Bytes() == v.Type.Bytes() {
			return as(ir.Reshape{}, x)
		}
		if p == (ir.Broadcast{}) && x.Primitive == p {
			return as(p, x.Operands[0])
		}
	case ir.Transpose:
		if simpler := s.rewriteTranspose(v, p); simpler != nil {
			return simpler
		}
	case ir.Binary, ir.Gate:
		for i, operand := range v.Operands {
			other := v.Operands[1-i]
			if operand.Primitive == (ir.Broadcast{}) && covers(operand.Operands[0].Type.Shape, other.Type.Shape, v.Type.Shape) {
				return as(p, slices.Replace(slices.Clone(v.Operands), i, i+1, operand.Operands[0])...)
			}
			if p == ir.Mul && isOne(operand) && other.Type.Equal(v.Type) {
				return other
			}
		}
	}
	if literal, ok := fold(v); ok {
		return as(literal)
	}
	return nil
}

func (s *simplifier) rewriteTranspose(v *ir.Value, t ir.Transpose) *ir.Value {
	add := func(p ir.Primitive, shape ir.Shape, operand *ir.Value) *ir.Value {
		return s.add(&ir.Value{Primitive: p, Operands: []*ir.Value{operand}, Type: v.Type.Shaped(shape), Origin: v.Origin})
	}
	x := v.Operands[0]
	if inner, ok := x.Primitive.(ir.Transpose); ok {
		return add(ir.Transpose{Order: ir.Permute(inner.Order, t.Order)}, v.Type.Shape, x.Operands[0])
	}
	if inner := unreshaped(x); is[ir.Transpose](inner) && keepsOrder(inner, x.Type.Shape, t) {
		return add(ir.Reshape{}, v.Type.Shape, inner.Operands[0])
	}
	if x.Primitive == (ir.Broadcast{}) {
		small := x.Operands[0].Type.Shape.Raised(len(t.Order))
		return add(x.Primitive, v.Type.Shape, add(t, ir.Permute(small, t.Order), add(ir.Reshape{}, small, x.Operands[0])))
	}
	if slices.IsSorted(slices.DeleteFunc(slices.Clone(t.Order), func(axis int) bool { return x.Type.Shape[axis] == 1 })) {
		return add(ir.Reshape{}, v.Type.Shape, x)
	}
	return nil
}

// covers reports whether a and b broadcast to the whole of a shape.
func covers(a, b, whole ir.Shape) bool {
	if max(len(a), len(b)) != len(whole) {
		return false
	}
	a, b = a.Raised(len(whole)), b.Raised(len(whole))
	for axis, n := range whole {
		if max(a[axis], b[axis]) != n {
			return false
		}
	}
	return true
}

func literalOf(v *ir.Value) ir.Tensor {
	return ir.Tensor{Type: v.Type, Data: v.Primitive.(ir.Literal).Data}
}

func isOne(v *ir.Value) bool {
	constant, ok := v.Constant()
	return ok && constant == 1
}

// fold computes a small function of literals. One that fails is left to fail in the run, which names its node.
func fold(v *ir.Value) (ir.Literal, bool) {
	if _, isHost := v.Primitive.(ir.Host); isHost || isUpdate(v) || v.Primitive == (ir.Broadcast{}) || v.Type.Shape.Size() > foldLimit {
		return ir.Literal{}, false
	}
	var operands []ir.Tensor
	for _, operand := range v.Operands {
		if !is[ir.Literal](operand) {
			return ir.Literal{}, false
		}
		operands = append(operands, literalOf(operand))
	}
	value, err := cpu.Evaluate(v.Primitive, v.Type, operands...)
	return ir.Literal{Data: value.Data}, err == nil && value.IsFinite()
}
