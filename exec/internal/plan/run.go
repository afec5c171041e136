package plan

import (
	"context"
	"errors"
	"fmt"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/ir"
)

// Workspace is what one run needs to itself. It grows to suit the plans that it serves.
type Workspace struct {
	results  [1]device.Buffer
	stream   device.Stream
	arena    device.Buffer
	operands []device.Buffer
}

// NewWorkspace returns an empty workspace.
func NewWorkspace(on device.Device) *Workspace {
	stream, _ := on.NewStream()
	return &Workspace{stream: stream}
}

// Release frees the arena.
func (w *Workspace) Release() {
	memory.Discard(w.arena.Bytes())
	w.arena = device.Buffer{}
}

// Watcher runs a step by calling launch, and may look at its result afterwards.
type Watcher func(v *ir.Value, result device.Buffer, launch func() error) error

// Run runs the plan. It heeds ctx until the first update, and from there on finishes. watch may be nil.
func (p *Plan) Run(ctx context.Context, w *Workspace, inputs, outputs []device.Buffer, watch Watcher) (err error) {
	if w.arena.Size < p.Arena {
		w.Release()
		arena, err := memory.Alloc(p.Arena)
		if err != nil {
			return err
		}
		w.arena = device.HostBuffer(arena)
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
		w.results[0] = find(s.result)
		call := device.Call{Results: w.results[:], Operands: w.operands}
		if watch == nil {
			err = w.stream.Launch(s.kernel, call)
		} else {
			err = watch(s.value, w.results[0], func() error { return errors.Join(w.stream.Launch(s.kernel, call), w.stream.Wait()) })
		}
		if err != nil {
			return fmt.Errorf("%v: %w", s.value.Origin.Node, err)
		}
	}
	return nil
}
