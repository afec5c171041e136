package passes

import (
	"fmt"
	"slices"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// detachUpdates drops the updates that no output depends on. The others' results are always 0, so it puts
// literals in their place. Nothing then depends on an update, and later passes keep every one that is left.
func detachUpdates(p *ir.Program) *ir.Program {
	p = pruned(p, nil)
	return rewrite(p, func(next *ir.Program, v *ir.Value, operands []*ir.Value) *ir.Value {
		kept := next.Keep(v, operands)
		if !isUpdate(kept) && kept.Primitive != (ir.Join{}) {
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
// cancelled changes nothing. An operand that one update reads and
// any update changes is copied first, so that all of them read the values from before the run.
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
	// Values are sorted by slot. Those that stay where they are have even slots,
	// and an update takes the odd one after the last value that it must follow.
	slot := make(map[*ir.Value]int, len(p.Values))
	lastUse := map[*ir.Value]int{} // the last slot that touches a value's memory
	lastFallible := 0
	for i, v := range p.Values {
		at := 2 * (i + 1)
		switch {
		case isOptimiserUpdate(v):
			at = lastFallible
			for _, operand := range v.Operands {
				at = max(at, slot[operand])
			}
			for _, target := range v.Changed() {
				at = max(at, lastUse[target.Storage()])
			}
			at |= 1
		case len(v.Operands) == 0 && !v.IsComputed(): // Inputs and literals are there from the start.
			at = 0
		case t.CanFail(v):
			lastFallible = at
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
