package passes

import (
	"slices"

	"github.com/eddy/eddy/ir"
)

// idleSteps is how long a concatenation must lie unused to be worth making again.
const idleSteps = 16

// repeatConcats makes a concatenation again for a late use, as in a backward pass,
// if its parts are kept until then anyway. The copy is quick, and the data is not held twice.
func (t target) repeatConcats(p *ir.Program) *ir.Program {
	position, lastUse := map[*ir.Value]int{}, map[*ir.Value]int{}
	for i, v := range p.Values {
		position[v] = i
		for _, operand := range v.Operands {
			lastUse[operand.Storage()] = i
		}
	}
	previousUse, current := map[*ir.Value]int{}, map[*ir.Value]*ir.Value{}
	return p.Rewrite(func(next *ir.Program, v *ir.Value, operands []*ir.Value) *ir.Value {
		for i, whole := range v.Operands {
			if _, ok := whole.Primitive.(ir.Concat); !ok || t.Fuses(whole) || whole.Origin.Device != v.Origin.Device {
				continue
			}
			idle, revived := position[v]-max(previousUse[whole], position[whole]), 0
			for _, part := range whole.Operands {
				if part.Storage().IsComputed() && lastUse[part.Storage()] < position[v] {
					revived += part.Type.Bytes()
				}
			}
			if idle > idleSteps && revived < whole.Type.Bytes()/4 && !slices.Contains(p.Outputs, whole) {
				current[whole] = next.Keep(operands[i], operands[i].Operands)
			}
			if previousUse[whole] = position[v]; current[whole] != nil {
				operands[i] = current[whole]
			}
		}
		return next.Keep(v, operands)
	})
}
