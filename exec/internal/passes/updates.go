package passes

import (
	"fmt"
	"slices"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// detachUpdates finds the updates that the outputs ask for, and replaces their
// results by the zeros that they are. From here on, every update is kept.
func detachUpdates(p *ir.Program) *ir.Program {
	p = prune(p, func(*ir.Value) bool { return false })
	return p.Rewrite(func(next *ir.Program, v *ir.Value, operands []*ir.Value) *ir.Value {
		if kept := next.Keep(v, operands); !isUpdate(kept) && kept.Primitive != (ir.Join{}) {
			return kept
		}
		return next.Append(v.Origin, ir.Literal{Data: ir.NewTensor(v.Type).Data}, v.Type)
	})
}

// checkUpdates refuses a program in which an assignment shares its target with another update, since it would overwrite
// that one's result. All other updates start from their target's current value, so they can follow one another.
func checkUpdates(p *ir.Program) error {
	changedBy := map[*ir.Value]*ir.Value{}
	for _, update := range p.Values {
		for _, target := range update.Changed() {
			target = target.Storage()
			earlier := changedBy[target]
			if earlier != nil && (earlier.Primitive == ir.Assign{} || update.Primitive == ir.Assign{}) {
				return fmt.Errorf("%v is changed twice in one run, by %v and by %v, and one change would be lost; fetch them in separate runs",
					target.Origin.Node, earlier.Origin.Node, update.Origin.Node)
			}
			changedBy[target] = update
		}
	}
	return nil
}

// orderUpdates moves the updates to the end, so that a run that fails or is
// cancelled changes nothing. What one reads and another changes is copied first.
func orderUpdates(p *ir.Program) *ir.Program {
	updates := slices.DeleteFunc(slices.Clone(p.Values), func(v *ir.Value) bool { return !isUpdate(v) })
	p.Values = slices.DeleteFunc(p.Values, isUpdate)
	changed := map[*ir.Value]bool{}
	for _, update := range updates {
		for _, target := range update.Changed() {
			changed[target.Storage()] = true
		}
	}
	for _, update := range updates {
		for i, operand := range update.Operands {
			if i >= len(update.Changed()) && changed[operand.Storage()] {
				update.Operands[i] = p.Append(update.Origin, ir.Copy{}, operand.Type, operand)
			}
		}
	}
	p.Values = append(p.Values, updates...)
	return p
}

// hastenUpdates runs an optimiser's update as soon as its gradient is ready and its
// parameter has been read for the last time, which frees the gradient while it is
// still in the cache. No update moves ahead of a step that can fail.
func (t target) hastenUpdates(p *ir.Program) *ir.Program {
	lastUse, safeFrom := map[*ir.Value]int{}, 0
	slot := make(map[*ir.Value]int, len(p.Values)) // twice the position, and one more for an update behind it
	for i, v := range p.Values {
		at := 2 * (i + 1)
		if isOptimiserUpdate(v) {
			at = safeFrom
			for j, operand := range v.Operands {
				if at = max(at, slot[operand]); j < len(v.Changed()) {
					at = max(at, lastUse[operand.Storage()])
				}
			}
			at |= 1
		} else if len(v.Operands) == 0 && !v.IsComputed() {
			at = 0
		} else if t.CanFail(v) {
			safeFrom = at
		}
		slot[v] = at
		for _, operand := range v.Operands {
			lastUse[operand.Storage()] = max(lastUse[operand.Storage()], at)
		}
	}
	slices.SortStableFunc(p.Values, func(a, b *ir.Value) int { return slot[a] - slot[b] })
	return p
}

// isOptimiserUpdate is false for assignments and moving averages.
func isOptimiserUpdate(v *ir.Value) bool {
	update, ok := v.Origin.Op.(op.Update)
	return ok && isUpdate(v) && update.Update != (ir.Assign{})
}
