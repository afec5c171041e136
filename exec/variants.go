package exec

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/eddy/eddy/exec/internal/passes"
	"github.com/eddy/eddy/exec/internal/plan"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
)

// maxVariants bounds the plans for one query and one set of shapes, which differ in sizes that were fed.
const maxVariants = 16

// variant is a plan, with the sizes that it took from its inputs' values.
type variant struct {
	*plan.Plan
	guards  []guard
	targets []int // the slots that it updates
}

// planFor finds or compiles the plan for these inputs.
func (m *Machine) planFor(q *query, inputs []ir.Tensor) (*variant, error) {
	key := append(make([]byte, 0, 256), q.key...)
	for i, input := range inputs {
		if q.leaves[i].Role == graph.Input {
			for _, n := range input.Shape {
				key = binary.AppendUvarint(key, uint64(n))
			}
		}
	}
	key = append(append(key, 'p'), m.graph.Revision()...)
	m.mutex.Lock()
	variants, _ := m.cache.get(string(key)).([]*variant)
	m.mutex.Unlock()
	for _, v := range variants {
		if !slices.ContainsFunc(v.guards, func(g guard) bool { return !g.holds(inputs) }) {
			return v, nil
		}
	}
	v, err := m.compile(q, inputs, func(string, *ir.Program) {})
	if err != nil {
		return nil, err
	}
	variants = append([]*variant{v}, variants[:min(len(variants), maxVariants-1)]...)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.cache.put(string(key), variants, len(variants)*v.Footprint())
	return v, nil
}

func (m *Machine) compile(q *query, inputs []ir.Tensor, observe func(pass string, after *ir.Program)) (*variant, error) {
	program, guards, err := lower(q, inputs, m.device.Name())
	if err != nil {
		return nil, err
	}
	observe("lower", program)
	chosen := slices.DeleteFunc(slices.Clone(passes.All), func(p passes.Pass) bool { return p.Hasty && m.checking })
	if program, err = passes.Run(program, chosen, observe); err != nil {
		return nil, err
	}
	v := &variant{guards: guards}
	for _, value := range program.Values {
		for _, target := range value.Changed() {
			input, ok := target.Storage().Primitive.(ir.Input)
			if !ok {
				return nil, fmt.Errorf("%v: only a parameter or an input can be changed, not %v", value.Origin.Node, target.Origin.Node)
			}
			v.targets = append(v.targets, input.Slot)
		}
	}
	v.Plan, err = plan.Compile(program, m.device)
	return v, err
}

func (v *variant) checkTargets(q *query, writable []bool) error {
	for _, slot := range v.targets {
		if !writable[slot] {
			return fmt.Errorf("%v is updated in place, so it cannot be fed, nor be a view with gaps", q.leaves[slot])
		}
	}
	return nil
}

// Explain writes the program for a run as it stands after each pass, and the size of its arena.
func (m *Machine) Explain(w io.Writer, feed Feed, fetch ...*graph.Node) error {
	q, err := m.query(fetch)
	if err != nil {
		return err
	}
	m.graph.Lock().RLock()
	defer m.graph.Lock().RUnlock()
	inputs, _, err := m.bind(q, feed)
	if err != nil {
		return err
	}
	var text []byte
	v, err := m.compile(q, inputs, func(pass string, after *ir.Program) { text = fmt.Appendf(text, "== %s\n%v\n", pass, after) })
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%sarena: %d bytes\n", text, v.Arena)
	return err
}
