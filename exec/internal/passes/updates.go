package passes

import (
	"slices"

	"github.com/eddy/eddy/ir"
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
				update.Operands[i] = p.Append(operand.Origin, ir.Copy{}, operand.Type, operand)
			}
		}
	}
	p.Values = append(p.Values, updates...)
	return p
}
