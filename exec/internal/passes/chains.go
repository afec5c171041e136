package passes

import (
	"slices"

	"github.com/eddy/eddy/ir"
)

const (
	maxLinks = 8 // keeps a chain's blocks within a core's cache
	nearby   = 8 // steps by which a link may be put off, which keeps its operands alive
)

// fuseChains joins element-wise primitives, where one's result goes to the next
// alone, so that it is never written to memory.
func (t target) fuseChains(p *ir.Program) *ir.Program {
	uses, position := p.Uses(), map[*ir.Value]int{}
	return prune(p.Rewrite(func(next *ir.Program, v *ir.Value, operands []*ir.Value) *ir.Value {
		position[v] = len(position)
		kept := next.Keep(v, operands)
		if !ir.IsElementwise(v.Primitive) || t.Fuses(v) {
			return kept
		}
		for i, inner := range operands {
			original := v.Operands[i]
			others := len(slices.DeleteFunc(slices.Clone(v.Operands), func(operand *ir.Value) bool { return operand == original }))
			if uses[original] == len(operands)-others && position[v]-position[original] <= nearby && canAbsorb(kept, inner) {
				absorb(kept, inner)
			}
		}
		return kept
	}), isUpdate)
}

// canAbsorb refuses to repeat inner's work by broadcasting it.
func canAbsorb(outer, inner *ir.Value) bool {
	return ir.IsElementwise(inner.Primitive) && slices.Contains(outer.Operands, inner) &&
		inner.Type.Equal(outer.Type) && inner.Origin.Device == outer.Origin.Device && len(linksOf(inner))+len(linksOf(outer)) <= maxLinks
}

func linksOf(v *ir.Value) []ir.Link {
	if chain, ok := v.Primitive.(ir.Chain); ok {
		return chain.Links
	}
	return []ir.Link{{Primitive: v.Primitive, Args: []int{0, 1}[:len(v.Operands)]}}
}

// absorb puts inner's links before outer's, unless the two have too many operands together.
func absorb(outer, inner *ir.Value) {
	var operands []*ir.Value
	for _, operand := range slices.Concat(inner.Operands, outer.Operands) {
		if operand != inner && !slices.Contains(operands, operand) {
			operands = append(operands, operand)
		}
	}
	if len(operands) > ir.MaxChainOperands {
		return
	}
	var links []ir.Link
	for _, v := range []*ir.Value{inner, outer} {
		first := len(operands) + len(links) // the place of v's first link
		for _, link := range linksOf(v) {
			args := make([]int, len(link.Args))
			for i, arg := range link.Args {
				switch {
				case arg >= len(v.Operands):
					args[i] = first + arg - len(v.Operands)
				case v.Operands[arg] == inner:
					args[i] = first - 1
				default:
					args[i] = slices.Index(operands, v.Operands[arg])
				}
			}
			links = append(links, ir.Link{Primitive: link.Primitive, Args: args})
		}
	}
	outer.Primitive, outer.Operands = ir.Chain{Links: links}, operands
}
