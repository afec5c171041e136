package exec

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
)

// destination supplies the buffer for result i, of type t, in a device's memory or with
// nil in the host's. It may overlap none of the inputs and no other result.
type destination func(i int, t ir.Type, on device.Remote, inputs, results []device.Buffer) (device.Buffer, error)

// execute is one whole run.
func (m *Machine) execute(ctx context.Context, r request, feed Feed, output destination) error {
	if m.shared {
		if err := m.store.Sync(); err != nil {
			return err
		}
	}
	p, unlock, err := m.prepare(ctx, &r, feed)
	if err != nil {
		return err
	}
	defer unlock()
	defer runtime.KeepAlive(m) // its cleanup frees only the workspaces that have been given back

	// Results must keep clear of an input's tensor on the host even where the run reads a copy on a device.
	original := make([]device.Buffer, len(r.inputs))
	for slot := range r.inputs {
		original[slot] = device.HostBuffer(r.inputs[slot].Data)
		if resident := r.inputs[slot].resident; resident != nil {
			original[slot] = resident.buffer
		}
	}
	if err := p.protectFromUpdates(r.inputs); err != nil {
		return err
	}
	inputs, err := m.inputBuffers(ctx, p, r.inputs)
	if err != nil {
		return err
	}
	outputs := make([]device.Buffer, len(p.Program.Outputs))
	for i, v := range p.Program.Outputs {
		if outputs[i], err = output(i, v.Type, p.Outputs[i], original, outputs[:i]); err != nil {
			return fmt.Errorf("fetching %v: %w", r.outputs[i], err)
		}
	}

	err = p.Run(ctx, m.workspaces, inputs, outputs, m.watcher())
	for _, use := range p.Inputs {
		if in := &r.inputs[use.Slot]; use.Changed {
			if failure := in.Changed(use.Memory); failure != nil {
				err = errors.Join(err, in.withName(failure))
			}
		}
	}
	return err
}

// inputBuffers puts each input in the memory where the plan wants it.
func (m *Machine) inputBuffers(ctx context.Context, p *variant, inputs []input) ([]device.Buffer, error) {
	for _, in := range inputs {
		if err := m.checkFinite(in); err != nil {
			return nil, err
		}
	}
	buffers := make([]device.Buffer, len(inputs))
	for _, use := range p.Inputs {
		if use.Memory != nil && ctx.Err() != nil { // uploading a large model takes a while
			return nil, stopped(ctx, "copying the inputs to their devices")
		}
		var err error
		if buffers[use.Slot], err = inputs[use.Slot].bufferOn(use.Memory); err != nil {
			return nil, err
		}
	}
	return buffers, nil
}

// prepare binds the leaves and finds their plan. It returns with the graph locked: for writing if the run changes
// any leaf, and else for reading. Which that is shows only in the plan, so a wrong guess costs a second attempt.
func (m *Machine) prepare(ctx context.Context, r *request, feed Feed) (*variant, func(), error) {
	for exclusive := r.exclusive.Load(); ; exclusive = true {
		unlock, err := m.store.LockContext(ctx, exclusive)
		if err != nil {
			return nil, nil, stopped(ctx, "waiting for the graph's lock")
		}
		p, err := m.prepareLocked(ctx, r, feed, exclusive)
		if err == nil {
			r.exclusive.Store(p.Exclusive)
			return p, unlock, nil
		}
		unlock()
		if !errors.Is(err, errNeedsWriteLock) {
			return nil, nil, err
		}
		clear(r.inputs) // another run may be about to ask who has references to these tensors
	}
}

var errNeedsWriteLock = errors.New("the run needs the graph's lock for writing")

func (m *Machine) prepareLocked(ctx context.Context, r *request, feed Feed, exclusive bool) (p *variant, err error) {
	if r.inputs, err = m.bind(r.query, feed); err != nil {
		return nil, err
	}
	if p, err = m.planFor(ctx, *r); err != nil {
		return nil, err
	}
	if p.Exclusive && !exclusive {
		return nil, errNeedsWriteLock
	}
	exposed := p.exposedLeaves(r.inputs)
	if len(exposed) == 0 {
		return p, nil
	}
	if !exclusive {
		return nil, errNeedsWriteLock
	}
	clear(r.inputs) // these references would count as the program's
	if err := m.store.MakePrivate(ctx, exposed); err != nil {
		return nil, err
	}
	r.inputs, err = m.bind(r.query, feed)
	return p, err
}

// exposedLeaves lists the leaves that the plan keeps on devices, and that are due to be made private; see package mirror.
func (v *variant) exposedLeaves(inputs []input) (nodes []*graph.Node) {
	consider := func(in *input) {
		if in.persistent && in.WantsPrivate() {
			nodes = append(nodes, in.leaf.Node())
		}
	}
	for _, use := range v.Inputs {
		if _, compiledIn := v.frozen[use.Slot]; use.Memory != nil && !compiledIn {
			consider(&inputs[use.Slot])
		}
	}
	for slot := range v.frozen {
		consider(&inputs[slot])
	}
	return nodes
}

// stopped is the error of a run whose context was done before its first kernel.
func stopped(ctx context.Context, while string) error {
	return fmt.Errorf("stopped while %s: %w", while, context.Cause(ctx))
}

// await returns what work does, unless ctx is done first. Then work goes on alone, so it must not use what the caller owns.
func await[T any](ctx context.Context, doing string, work func() (T, error)) (T, error) {
	if ctx.Done() == nil {
		return work()
	}
	var result T
	finished := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		finished <- err
	}()
	select {
	case err := <-finished:
		return result, err
	case <-ctx.Done():
		var zero T
		return zero, stopped(ctx, doing)
	}
}
