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
	lastUse, isOutput := lastUses(p), map[*ir.Value]bool{}
	for _, v := range p.Outputs {
		isOutput[v] = true
	}
	// revivedBytes is the size of the parts that would have to live longer, to be joined at that position.
	revivedBytes := func(whole *ir.Value, position int) (bytes int) {
		for _, part := range whole.Operands {
			if part.Producer() != nil && lastUse[part.Storage()] < position {
				bytes += part.Type.Bytes()
			}
		}
		return bytes
	}
	lastTouched, repeated := map[*ir.Value]int{}, map[*ir.Value]*ir.Value{}
	position := -1
	return rewrite(p, func(next *ir.Program, v *ir.Value, operands []*ir.Value) *ir.Value {
		position++
		lastTouched[v] = position
		for i, whole := range v.Operands {
			_, isConcat := whole.Primitive.(ir.Concat)
			if !isConcat || t.Fuses(whole) || whole.Origin.Device != v.Origin.Device || whole.Window != nil || isOutput[whole] {
				continue
			}
			if position-lastTouched[whole] > idleSteps && revivedBytes(whole, position) < whole.Type.Bytes()/4 {
				repeated[whole] = next.Keep(operands[i], slices.Clone(operands[i].Operands))
			}
			lastTouched[whole] = position
			if repeated[whole] != nil {
				operands[i] = repeated[whole]
			}
		}
		return next.Keep(v, operands)
	})
}
