package exec

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/exec/internal/passes"
	"github.com/eddy/eddy/exec/internal/plan"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
)

// maxVariants bounds the plans for one query and one set of shapes, which differ in sizes that were fed.
const maxVariants = 16

// request is what a plan is made for.
type request struct {
	*query
	inputs []input
	leave  bool // results stay on their devices
}

// variant is a plan, with what it took from its inputs' values.
type variant struct {
	*plan.Plan
	guards   []guard
	frozen   map[int]uint64 // the versions of the parameters that were compiled in, by slot
	declined []partition.Decline
}

// planFor finds or compiles the plan for a request.
func (m *Machine) planFor(r request) (*variant, error) {
	key := r.key(m.graph.Revision())
	m.mutex.Lock()
	variants, _ := m.cache.get(key).([]*variant)
	m.mutex.Unlock()
	for _, v := range variants {
		if v.isCurrent(r.inputs) && !slices.ContainsFunc(v.guards, func(g guard) bool { return !g.holds(r.inputs) }) {
			return v, nil
		}
	}
	v, err := m.compile(r, func(string, *ir.Program) {})
	if err != nil {
		return nil, err
	}
	if m.strict && len(v.declined) > 0 {
		first := v.declined[0]
		return nil, fmt.Errorf("%v: %s %w", first.Value.Origin.Node, first.Device, first.Reason)
	}
	variants = slices.DeleteFunc(slices.Clone(variants), func(old *variant) bool { return !old.isCurrent(r.inputs) })
	variants = append([]*variant{v}, variants[:min(len(variants), maxVariants-1)]...)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.cache.put(key, variants, len(variants)*v.Footprint())
	return v, nil
}

func (r request) key(revision string) string {
	key := append(make([]byte, 0, 256), r.query.key...)
	for i, in := range r.inputs {
		if in.settles {
			continue
		}
		key = binary.AppendUvarint(key, uint64(i)+1)
		for _, n := range in.Shape {
			key = binary.AppendUvarint(key, uint64(n))
		}
		if in.resident != nil {
			key = append(key, in.resident.on.Name()...)
		}
		key = append(key, 0)
	}
	if key = append(key, 0); r.leave {
		key = append(key, 'l')
	}
	return string(append(append(key, 'p'), revision...))
}

// isCurrent reports whether the parameters that were compiled in are unchanged.
func (v *variant) isCurrent(inputs []input) bool {
	for slot, compiled := range v.frozen {
		if version, err := inputs[slot].version(); err != nil || version != compiled {
			return false
		}
	}
	return true
}

func (m *Machine) compile(r request, observe func(pass string, after *ir.Program)) (*variant, error) {
	placed, err := m.place(r.query, r.inputs)
	if err != nil {
		return nil, err
	}
	program, guards, err := lower(r.query, r.inputs, placed.name)
	if err != nil {
		return nil, err
	}
	observe("lower", program)
	devices := &partition.Devices{Named: placed.named, Precision: m.precision, Checked: m.checking}
	chosen := slices.DeleteFunc(passes.All(devices), func(p passes.Pass) bool { return p.Hasty && m.checking })
	if program, err = passes.Run(program, chosen, observe); err != nil {
		return nil, err
	}
	v := &variant{guards: guards, frozen: map[int]uint64{}}
	v.Plan, err = plan.Compile(program, devices, v.bindings(r))
	v.declined = devices.Declined
	return v, err
}

func (v *variant) bindings(r request) plan.Bindings {
	held := map[int]device.Remote{}
	for slot, in := range r.inputs {
		if in.resident != nil {
			held[slot] = in.resident.on
		}
	}
	return plan.Bindings{
		Held: held, Leave: r.leave,
		Settles: func(slot int) bool { return r.inputs[slot].settles },
		Constants: func(slot int) (_ []byte, err error) {
			in := r.inputs[slot]
			if !in.settles || in.leaf.Role != graph.Frozen {
				return nil, nil
			}
			if v.frozen[slot], err = in.version(); err != nil {
				return nil, err
			}
			value, err := in.read()
			return value.Data, err
		},
	}
}

func (v *variant) checkTargets(inputs []input) error {
	for _, in := range v.Inputs {
		if in.Changed && !inputs[in.Slot].writable {
			return fmt.Errorf("%v is updated in place, so it cannot be fed, nor be a view with gaps", inputs[in.Slot].leaf)
		}
	}
	return nil
}
