package passes

import (
	"slices"

	"github.com/eddy/eddy/ir"
)

// rewrite builds a new program from p. For each value in turn, rule gets its
// operands as they stand in next, and returns what stands for the value there.
func rewrite(p *ir.Program, rule func(next *ir.Program, v *ir.Value, operands []*ir.Value) *ir.Value) *ir.Program {
	next := &ir.Program{Values: make([]*ir.Value, 0, len(p.Values))}
	rewritten := make(map[*ir.Value]*ir.Value, len(p.Values))
	lookUp := func(values []*ir.Value) []*ir.Value {
		found := make([]*ir.Value, len(values))
		for i, v := range values {
			found[i] = rewritten[v]
		}
		return found
	}
	for _, v := range p.Values {
		rewritten[v] = rule(next, v, lookUp(v.Operands))
	}
	next.Outputs = lookUp(p.Outputs)
	return next
}

// pruned returns the program without the values that no output needs, and no value for which isRoot holds. It reuses p's memory.
func pruned(p *ir.Program, isRoot func(*ir.Value) bool) *ir.Program {
	live := make(map[*ir.Value]bool, len(p.Values))
	for _, v := range p.Outputs {
		live[v] = true
	}
	for _, v := range slices.Backward(p.Values) {
		if live[v] || isRoot != nil && isRoot(v) {
			live[v] = true
			for _, operand := range v.Operands {
				live[operand] = true
			}
		}
	}
	return &ir.Program{Values: slices.DeleteFunc(p.Values, func(v *ir.Value) bool { return !live[v] }), Outputs: p.Outputs}
}

// appendAll adds v to the end of the program, and an [ir.Extract] for each further result. It returns all the results.
func appendAll(p *ir.Program, v *ir.Value) []*ir.Value {
	p.Values = append(p.Values, v)
	results := []*ir.Value{v}
	for i, t := range v.ResultTypes()[1:] {
		results = append(results, p.Append(v.Origin, ir.Extract{Index: i + 1}, t, v))
	}
	return results
}

// FurtherResults lists, for each value whose kernel has several results, those after the first.
// One that the program never extracts is listed too, because the kernel still writes it.
func FurtherResults(p *ir.Program) map[*ir.Value][]*ir.Value {
	further := map[*ir.Value][]*ir.Value{}
	for _, v := range p.Values {
		switch primitive := v.Primitive.(type) {
		case ir.Extract:
			further[v.Operands[0]][primitive.Index-1] = v
		case ir.MultiResult:
			further[v] = appendAll(new(ir.Program), v)[1:]
		}
	}
	return further
}
