package exec

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/exec/internal/passes"
	"github.com/eddy/eddy/exec/internal/plan"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
)

// compilation is a lowered program on its way to a plan. It has copies of all that it
// needs from the inputs, so it can be finished after the run that wanted it has given up.
type compilation struct {
	program    *ir.Program
	guards     []guard
	devices    *partition.Devices
	leave      bool
	persistent []bool                // by slot
	held       map[int]device.Remote // where the inputs that are fed from devices are, by slot
	frozen     map[int]frozenWeights // by slot; empty unless a device compiles weights in
}

type frozenWeights struct {
	data    []byte
	version uint64
}

// newCompilation places and lowers a request.
func (m *Machine) newCompilation(ctx context.Context, r request) (*compilation, error) {
	placed, err := m.place(ctx, r.query, r.inputs)
	if err != nil {
		return nil, err
	}
	c := &compilation{
		devices: &partition.Devices{Named: placed.named, Precision: m.precision, Checked: m.checking},
		leave:   r.leave, persistent: make([]bool, len(r.inputs)), held: map[int]device.Remote{}, frozen: map[int]frozenWeights{},
	}
	if c.program, c.guards, err = lower(r.query, r.inputs, placed.name); err != nil {
		return nil, err
	}
	compilesWeightsIn := slices.ContainsFunc(slices.Collect(maps.Values(placed.named)), isFuser)
	for slot := range r.inputs {
		in := &r.inputs[slot]
		c.persistent[slot] = in.persistent
		if in.resident != nil {
			c.held[slot] = in.resident.on
		}
		if compilesWeightsIn && in.persistent && in.leaf.Role == graph.Frozen {
			if ctx.Err() != nil {
				return nil, stopped(ctx, "compiling the plan")
			}
			if c.frozen[slot], err = freeze(in); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

func freeze(in *input) (w frozenWeights, err error) {
	if w.version, err = in.Version(); err != nil {
		return w, in.withName(err)
	}
	w.data, err = in.snapshot()
	return w, err
}

// assumptions identifies what the plan takes from the inputs' values. Compilations of one request with equal assumptions give equal plans.
func (c *compilation) assumptions() string {
	var text []byte
	for _, g := range c.guards {
		text = fmt.Appendf(text, " %x", g.data)
	}
	for _, slot := range slices.Sorted(maps.Keys(c.frozen)) {
		text = fmt.Appendf(text, " v%d", c.frozen[slot].version)
	}
	return string(text)
}

// finish runs the passes, shows each one's result to observe, and makes the plan.
func (c *compilation) finish(observe func(pass string, after *ir.Program)) (*variant, error) {
	observe("lower", c.program)
	chosen := slices.DeleteFunc(passes.All(c.devices), func(p passes.Pass) bool { return p.ReordersNodes && c.devices.Checked })
	program, err := passes.Run(c.program, chosen, observe)
	if err != nil {
		return nil, err
	}
	v := &variant{guards: c.guards, frozen: map[int]uint64{}}
	v.Plan, err = plan.Compile(program, c.devices, plan.Bindings{
		Held: c.held, Leave: c.leave,
		Persistent: func(slot int) bool { return c.persistent[slot] },
		Constants: func(slot int) ([]byte, error) {
			weights, ok := c.frozen[slot]
			if ok {
				v.frozen[slot] = weights.version
			}
			return weights.data, nil
		},
	})
	v.declined = c.devices.Declined
	return v, err
}
