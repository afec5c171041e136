package plan

import (
	"context"
	"errors"
	"fmt"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/ir"
)

// Workspace is what one run needs to itself. It grows to suit the plans that it serves.
type Workspace struct {
	device   device.Device
	stream   device.Stream
	arena    device.Buffer
	operands []device.Buffer
}

// NewWorkspace returns an empty workspace.
func NewWorkspace(on device.Device) *Workspace { return &Workspace{device: on, stream: on.NewStream()} }

// Release frees the arena.
func (w *Workspace) Release() {
	w.device.Free(w.arena)
	w.arena = device.Buffer{}
}

// Watcher runs a step by calling launch, and may look at its result afterwards.
type Watcher func(v *ir.Value, result device.Buffer, launch func() error) error

// Run runs the plan. It heeds ctx until the first update, and from there on finishes. watch may be nil.
func (p *Plan) Run(ctx context.Context, w *Workspace, inputs, outputs []device.Buffer, watch Watcher) (err error) {
	if w.arena.Size < p.Arena {
		w.Release()
		arena, err := w.device.Alloc(p.Arena)
		if err != nil {
			return err
		}
		w.arena = arena
	}
	defer func() {
		clear(w.operands[:cap(w.operands)])
		err = errors.Join(err, w.stream.Wait())
	}()
	regions := [...][]device.Buffer{inArena: {w.arena}, inInput: inputs, inOutput: outputs, inLiteral: p.literals}
	find := func(at place) device.Buffer { return regions[at.region][at.index].Slice(at.offset, at.size) }
	cancelled := ctx.Done()
	for _, s := range p.steps {
		select {
		case <-cancelled:
			return context.Cause(ctx)
		default:
		}
		if s.value.Changed() != nil {
			cancelled = nil
		}
		w.operands = w.operands[:0]
		for _, at := range s.operands {
			w.operands = append(w.operands, find(at))
		}
		if result := find(s.result); watch == nil {
			err = w.stream.Launch(s.kernel, result, w.operands)
		} else {
			err = watch(s.value, result, func() error { return errors.Join(w.stream.Launch(s.kernel, result, w.operands), w.stream.Wait()) })
		}
		if err != nil {
			return fmt.Errorf("%v: %w", s.value.Origin.Node, err)
		}
	}
	return nil
}
