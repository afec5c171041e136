package exec

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/exec/internal/plan"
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

// variant is a plan that is valid for certain values of its inputs, such as an output size that was fed.
type variant struct {
	*plan.Plan
	guards   []guard
	frozen   map[int]uint64 // the versions of the parameters that were compiled in, by slot
	declined []partition.Decline
}

// planFor finds or compiles the plan for a request. If ctx is done first, the compiler
// goes on in the background, so that a later run finds the plan even if every run's deadline is short.
func (m *Machine) planFor(ctx context.Context, r request) (*variant, error) {
	key := r.key(m.graph.Revision())
	cached := m.cachedVariants(key)
	var outdated []*variant
	for _, v := range cached {
		if !v.hasCurrentWeights(r.inputs) {
			outdated = append(outdated, v)
		} else if v.guardsHold(r.inputs) {
			return v, nil
		}
	}
	c, err := m.newCompilation(ctx, r)
	if err != nil {
		return nil, err
	}
	return await(ctx, "compiling the plan", func() (*variant, error) {
		compiled, err, _ := m.compiling.Do(key+c.assumptions(), func() (any, error) {
			v, err := c.finish(func(string, *ir.Program) {})
			if err != nil {
				return nil, err
			}
			if m.strict && len(v.declined) > 0 {
				first := v.declined[0]
				return nil, fmt.Errorf("%v: %s %w", first.Value.Origin.Node, first.Device, first.Reason)
			}
			if m.onPlan != nil {
				m.onPlan(newPlacement(v))
			}
			m.cacheVariant(key, v, outdated)
			return v, nil
		})
		v, _ := compiled.(*variant)
		return v, err
	})
}

// cachedVariants returns the plans under a key, the newest first.
func (m *Machine) cachedVariants(key string) []*variant {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	variants, _ := m.cache.get(key).([]*variant)
	return variants
}

func (m *Machine) cacheVariant(key string, newest *variant, outdated []*variant) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	older, _ := m.cache.get(key).([]*variant)
	variants := []*variant{newest}
	for _, v := range older {
		if len(variants) < maxVariants && !slices.Contains(outdated, v) {
			variants = append(variants, v)
		}
	}
	m.cache.put(key, variants, len(variants)*newest.Footprint())
}

// key identifies the query, the shape and the device of each input that can vary, and the graph's revision.
func (r request) key(revision string) string {
	key := append(make([]byte, 0, 256), r.query.key...)
	for i := range r.inputs {
		in := &r.inputs[i]
		if in.persistent {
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
	key = append(key, 0)
	if r.leave {
		key = append(key, 'l')
	}
	return string(append(append(key, 'p'), revision...))
}

// hasCurrentWeights reports whether the parameters that were compiled in are unchanged.
func (v *variant) hasCurrentWeights(inputs []input) bool {
	for slot, compiled := range v.frozen {
		if version, err := inputs[slot].Version(); err != nil || version != compiled {
			return false
		}
	}
	return true
}

func (v *variant) guardsHold(inputs []input) bool {
	return !slices.ContainsFunc(v.guards, func(g guard) bool { return !g.holds(inputs) })
}
