package passes

import (
	"cmp"
	"slices"

	"github.com/eddy/eddy/internal/views"
	"github.com/eddy/eddy/ir"
)

// A reshape of channels-last images, as in a group norm that is written by hand, asks for their elements in the order of NCHW.
// Element-wise work and reductions do not care about that order, so they can go on in the order that the elements have in memory.
// For that, the reshaped axes are split until each lies within one axis of the images.

// permutedAxes describes a value as a permutation of memory.
type permutedAxes struct {
	lengths ir.Shape // of the split axes
	within  []int    // the value's axis that each is a part of
	order   []int    // the split axes as they lie in memory
}

// permutationOf reports false unless x is a reshape of a moved value, with axes that can be split to match.
func (l *layoutAssigner) permutationOf(x *ir.Value) (p permutedAxes, ok bool) {
	moved := unreshaped(x)
	if !l.isMoved(moved) {
		return p, false
	}
	inMemory := moved.Primitive.(ir.Transpose).Order
	own, others := slices.Clone(x.Type.Shape), slices.Clone(moved.Type.Shape) // what is left of each axis
	var memoryAxes []int
	for i, j := 0, 0; i < len(own) && j < len(others); {
		switch length := min(own[i], others[j]); {
		case own[i] == 1:
			i++
		case others[j] == 1:
			j++
		case own[i]%length != 0 || others[j]%length != 0:
			return p, false
		default:
			p.order = append(p.order, len(p.lengths))
			p.lengths = append(p.lengths, length)
			p.within = append(p.within, i)
			memoryAxes = append(memoryAxes, inMemory[j])
			own[i] /= length
			others[j] /= length
		}
	}
	slices.SortStableFunc(p.order, func(a, b int) int { return cmp.Compare(memoryAxes[a], memoryAxes[b]) })
	return p, !slices.IsSorted(p.order)
}

// split gives the split axes of a shape that broadcasts to the value's, which has that rank.
func (p permutedAxes) split(shape ir.Shape, rank int) ir.Shape {
	shape, lengths := shape.Raised(rank), slices.Clone(p.lengths)
	for i, axis := range p.within {
		if shape[axis] == 1 {
			lengths[i] = 1
		}
	}
	return lengths
}

// inMemoryOrder computes element-wise work or a reduction in the order of an operand that has moved and been reshaped. It returns nil if there is none.
func (l *layoutAssigner) inMemoryOrder(v *ir.Value, operands []*ir.Value) *ir.Value {
	_, reduces := v.Primitive.(ir.Reduce)
	if !reduces && !ir.IsElementwise(v.Primitive) {
		return nil
	}
	for _, x := range operands {
		p, ok := l.permutationOf(x)
		if !ok || !reduces && !x.Type.Equal(v.Type) {
			continue
		}
		rank, toMemory := len(x.Type.Shape), ir.Transpose{Order: p.order}
		for i, operand := range operands {
			operands[i] = l.transpose(l.reshape(operand, p.split(operand.Type.Shape, rank)), toMemory)
		}
		result := l.next.Append(v.Origin, v.Primitive, v.Type.Shaped(ir.Permute(p.split(v.Type.Shape, rank), p.order)), operands...)
		back := l.transpose(result, toMemory.Inverse())
		l.permuted[back] = true
		return l.keepMoved(l.reshape(back, v.Type.Shape))
	}
	return nil
}

// keepMoved turns a reshape that gives channels-last images again into a moved value, which every movable primitive then follows.
func (l *layoutAssigner) keepMoved(reshaped *ir.Value) *ir.Value {
	moved, shape := unreshaped(reshaped), reshaped.Type.Shape
	if !l.isMoved(moved) || len(shape) != 4 || !keepsOrder(moved, shape, ir.ToNHWC) {
		return reshaped
	}
	return l.transpose(l.reshape(moved.Operands[0], ir.Permute(shape, ir.ToNHWC.Order)), ir.ToNCHW)
}

// keepsOrder reports whether reshaping a transposition, and transposing that, leaves all elements where they were at first.
func keepsOrder(transposed *ir.Value, shape ir.Shape, second ir.Transpose) bool {
	first := views.Transposed(ir.Dense(transposed.Operands[0].Type.Shape), transposed.Primitive.(ir.Transpose))
	window, ok := views.Reshaped(first, transposed.Type.Shape, shape)
	return ok && views.Transposed(window, second).IsDense(ir.Permute(shape, second.Order))
}
