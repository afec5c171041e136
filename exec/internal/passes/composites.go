package passes

import (
	"reflect"
	"slices"

	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/ir"
)

// expandComposites computes each composite once for all its results: whole if its device accepts it, and else by its parts.
func (t target) expandComposites(p *ir.Program) *ir.Program {
	return t.gatherComposites(p, func(*ir.Value) bool { return true })
}

func (t target) gatherComposites(p *ir.Program, chosen func(*ir.Value) bool) *ir.Program {
	type computed struct {
		whole   *ir.Value
		results []*ir.Value
	}
	byFirstOperand := map[*ir.Value][]computed{}
	rewritten := rewrite(p, func(next *ir.Program, v *ir.Value, operands []*ir.Value) *ir.Value {
		if !is[ir.Composite](v) || !chosen(v) {
			return next.Keep(v, operands)
		}
		whole := &ir.Value{Primitive: v.Primitive, Operands: operands, Type: v.Type, Origin: v.Origin}
		one, isOneOfSeveral := v.Primitive.(ir.ResultOf)
		if !isOneOfSeveral {
			return t.appendOrExpand(next, whole)[0]
		}
		whole = one.Whole(whole)
		for _, earlier := range byFirstOperand[operands[0]] {
			if isSame(earlier.whole, whole) {
				return earlier.results[one.Index]
			}
		}
		results := t.appendOrExpand(next, whole)
		byFirstOperand[operands[0]] = append(byFirstOperand[operands[0]], computed{whole, results})
		return results[one.Index]
	})
	return pruned(rewritten, isUpdate)
}

// appendOrExpand adds a composite to a program if its device accepts it, and else its parts. It returns the results.
func (t target) appendOrExpand(p *ir.Program, v *ir.Value) []*ir.Value {
	isHostLoop := is[ir.Loop](v) && v.Origin.Device == partition.Host // The CPU runs any loop, so it need not be asked.
	if isHostLoop || !t.Fuses(v) && t.Accepts(v) {
		return appendAll(p, v)
	}
	return v.Primitive.(ir.Composite).Expand(p, v)
}

// isSame reports whether two values apply equal primitives to the same operands, on one device.
func isSame(a, b *ir.Value) bool {
	return (a.Origin.Device == b.Origin.Device || is[ir.Literal](a)) && a.Type.Equal(b.Type) &&
		slices.Equal(a.Operands, b.Operands) && reflect.DeepEqual(a.Primitive, b.Primitive)
}
