package plan

import (
	"errors"

	"github.com/eddy/eddy/internal/memory"
)

// scratchAllowance is memory that kernels' scratch is taken to fit in, together with twice the plan's arenas.
const scratchAllowance = 1 << 30

// reserveScratch keeps a step from running out of memory halfway. The CPU's kernels allocate their scratch memory when
// they first run, which may be after some parameters have been updated. So when memory is short, the first run of a
// plan with updates begins with a rehearsal: it launches those kernels on zeros, and leaves out the updates.
func (w *Workspace) reserveScratch(r *run) error {
	if !r.plan.Exclusive || w.rehearsed == r.plan.id {
		return nil
	}
	if memory.Available() < scratchAllowance+2*r.plan.arenaBytes() {
		for _, l := range r.plan.lanes {
			if err := r.driverOf(l).rehearse(); err != nil {
				return err
			}
		}
	}
	w.rehearsed = r.plan.id
	return nil
}

func (d *driver) rehearse() error {
	if d.job != computing || d.memory() != nil {
		return nil
	}
	defer d.forgetCall()
	clear(d.arena.Bytes())
	for _, s := range d.lane.steps {
		if s.updates || s.fallible { // those have effects, or need real data
			continue
		}
		if err := d.ctx.Err(); err != nil {
			return stoppedBefore(d.ctx, s)
		}
		if err := errors.Join(d.launch(s), d.stream.Wait()); errors.Is(err, memory.ErrExhausted) {
			return err
		}
	}
	return nil
}
