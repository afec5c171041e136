package passes

import (
	"cmp"
	"slices"

	"github.com/eddy/eddy/ir"
)

// mergeSliceGradients finds sums of embeddings, which are the gradients of slices of one tensor, and computes
// each sum at once. Otherwise every slice would cost as much as the whole tensor.
func (t target) mergeSliceGradients(p *ir.Program) *ir.Program {
	uses, sums := p.Uses(), map[*ir.Value]*sliceSum{}
	// A term is an embedding, or a sum with one in it, that only another such sum uses.
	isTerm := map[*ir.Value]bool{}
	hasEmbedding := map[*ir.Value]bool{}
	for _, v := range p.Values {
		_, hasEmbedding[v] = v.Primitive.(ir.Embed)
		if v.Primitive != ir.Add || t.Fuses(v) || !v.Operands[0].Type.Equal(v.Type) || !v.Operands[1].Type.Equal(v.Type) {
			continue
		}
		for _, operand := range v.Operands {
			if hasEmbedding[operand] && uses[operand] == 1 && operand.Origin.Device == v.Origin.Device {
				isTerm[operand], hasEmbedding[v] = true, true
			}
		}
	}
	return rewrite(p, func(next *ir.Program, v *ir.Value, operands []*ir.Value) *ir.Value {
		embed, isEmbedding := v.Primitive.(ir.Embed)
		if !hasEmbedding[v] || isEmbedding && !isTerm[v] {
			return next.Keep(v, operands)
		}
		sum := &sliceSum{target: t, program: next, like: v}
		if isEmbedding {
			sum.parts, sum.bytes = []slicePart{{embed.Box, operands[0]}}, operands[0].Type.Bytes()
		}
		for i, operand := range v.Operands {
			if isTerm[operand] {
				sum.absorb(sums[operand])
			} else if !isEmbedding {
				sum.addWhole(operands[i])
			}
		}
		// Slices that overlap could hold any amount of memory while they wait.
		if !isTerm[v] || sum.bytes > 2*v.Type.Bytes() {
			sum.embedParts()
		}
		sums[v] = sum
		return sum.whole
	})
}

// sliceSum is a sum that is partly computed.
type sliceSum struct {
	target
	program *ir.Program
	like    *ir.Value // gives the type and the origin
	whole   *ir.Value // the sum of the terms that have the full size, or nil
	parts   []slicePart
	bytes   int // of the parts
}

// slicePart is a term that is still to be embedded.
type slicePart struct {
	box   ir.Box
	value *ir.Value
}

func (s *sliceSum) absorb(other *sliceSum) {
	if s.parts == nil { // A long chain of sums then takes linear time.
		s.parts = other.parts
	} else {
		s.parts = append(s.parts, other.parts...)
	}
	s.bytes += other.bytes
	if other.whole != nil {
		s.addWhole(other.whole)
	}
}

func (s *sliceSum) addWhole(term *ir.Value) {
	if s.whole != nil {
		term = s.program.Append(s.like.Origin, ir.Add, s.like.Type, s.whole, term)
	}
	s.whole = term
}

// embedParts adds the waiting parts to the whole.
func (s *sliceSum) embedParts() {
	if len(s.parts) == 0 {
		return
	}
	axis, tiles := s.tiledAxis()
	v := &ir.Value{Type: s.like.Type, Origin: s.like.Origin}
	var boxes []ir.Box
	for _, part := range s.parts {
		boxes = append(boxes, part.box)
		v.Operands = append(v.Operands, part.value)
	}
	s.parts, s.bytes = nil, 0
	switch {
	case len(boxes) == 1:
		s.addWhole(s.program.Append(v.Origin, ir.Embed{Box: boxes[0]}, v.Type, v.Operands...))
	case tiles:
		s.addWhole(s.program.Append(v.Origin, ir.Concat{Axis: axis}, v.Type, v.Operands...))
	default:
		v.Primitive = ir.EmbedSum{Boxes: boxes}
		s.addWhole(s.appendOrExpand(s.program, v)[0])
	}
}

// tiledAxis reports whether the parts are the whole cut along one axis. If so, it sorts them along that.
func (s *sliceSum) tiledAxis() (axis int, ok bool) {
	whole, first := s.like.Type.Shape, s.parts[0].value.Type.Shape
	for axis < len(whole) && first[axis] == whole[axis] {
		axis++
	}
	if axis == len(whole) {
		return 0, false
	}
	sorted := slices.SortedStableFunc(slices.Values(s.parts), func(a, b slicePart) int { return cmp.Compare(a.box.Start[axis], b.box.Start[axis]) })
	end := 0
	for _, part := range sorted {
		shape := part.value.Type.Shape
		if part.box.Start[axis] != end || part.box.Step[axis] != 1 || !slices.Equal(shape, whole.With(axis, shape[axis])) {
			return 0, false
		}
		end += shape[axis]
	}
	if end != whole[axis] {
		return 0, false
	}
	s.parts = sorted
	return axis, true
}
