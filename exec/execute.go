package exec

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec/internal/plan"
	"github.com/eddy/eddy/ir"
)

// destination supplies the buffer for result i, of type t, in a device's memory or with
// nil in the host's. It may overlap none of the inputs and no other result.
type destination func(i int, t ir.Type, on device.Remote, inputs, results []device.Buffer) (device.Buffer, error)

func (m *Machine) execute(ctx context.Context, r request, feed Feed, output destination) error {
	p, unlock, err := m.prepare(&r, feed)
	if err != nil {
		return err
	}
	defer unlock()
	buffers := make([]device.Buffer, len(r.inputs), len(r.inputs)+len(r.outputs))
	for slot, in := range r.inputs {
		buffers[slot] = device.HostBuffer(in.Data)
		if err := m.checkFinite(in); err != nil {
			return err
		}
	}
	for _, want := range p.Inputs {
		if buffers[want.Slot], err = r.inputs[want.Slot].buffer(want); err != nil {
			return err
		}
	}
	inputs := buffers
	for i, v := range p.Program.Outputs {
		buffer, err := output(i, v.Type, p.Outputs[i], inputs, buffers[len(inputs):])
		if err != nil {
			return fmt.Errorf("fetching %v: %w", r.outputs[i], err)
		}
		buffers = append(buffers, buffer)
	}
	w := m.workspaces.borrow()
	defer m.workspaces.giveBack(w)
	err = p.Run(ctx, w, inputs, buffers[len(inputs):], m.watcher())
	for _, want := range p.Inputs {
		if in := r.inputs[want.Slot]; want.Changed && !in.settles {
			_, pulling := in.read()
			err = errors.Join(err, pulling)
		}
	}
	return err
}

// prepare binds the leaves and finds their plan, and holds the graph's lock as that plan needs it.
func (m *Machine) prepare(r *request, feed Feed) (p *variant, unlock func(), err error) {
	for exclusive := r.exclusive.Load(); ; exclusive = true {
		lock := m.graph.Lock().RLocker()
		if exclusive {
			lock = m.graph.Lock()
		}
		lock.Lock()
		if r.inputs, err = m.bind(r.query, feed); err == nil {
			p, err = m.planFor(*r)
		}
		if err == nil {
			err = p.checkTargets(r.inputs)
		}
		if err == nil && (exclusive || !p.Exclusive) {
			r.exclusive.Store(p.Exclusive)
			return p, lock.Unlock, nil
		}
		if lock.Unlock(); err != nil {
			return nil, nil, err
		}
	}
}

// workspaces holds those that no run is using.
type workspaces struct {
	mutex sync.Mutex
	idle  []*plan.Workspace
}

func (p *workspaces) borrow() (w *plan.Workspace) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return new(plan.Workspace)
	}
	w, p.idle[last], p.idle = p.idle[last], nil, p.idle[:last]
	return w
}

func (p *workspaces) giveBack(w *plan.Workspace) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, w)
}

func (p *workspaces) close() (err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, w := range p.idle {
		err = errors.Join(err, w.Close())
	}
	p.idle = nil
	return err
}
