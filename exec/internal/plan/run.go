package plan

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/ir"
)

// Observation is a step that has just finished.
type Observation struct {
	Value    *ir.Value
	Stream   string
	Start    time.Time
	Duration time.Duration
	Results  func() ([]ir.Tensor, error) // of a kernel
}

// Watcher looks at each step, from its lane's goroutine. Its error stops the run.
type Watcher func(Observation) error

// Run runs the plan, with each input and output in the memory that the plan names. It heeds
// ctx until the first update, and from there on finishes. When it returns, every stream is idle. watch may be nil.
func (p *Plan) Run(ctx context.Context, w *Workspace, inputs, outputs []device.Buffer, watch Watcher) error {
	if err := w.prepare(p); err != nil {
		return err
	}
	r := &w.run
	*r = run{plan: p, ctx: ctx, cancelled: ctx.Done(), stations: w.current, watch: watch, launched: append(r.launched[:0], make([]int, len(p.lanes))...)}
	r.buffers, r.progress.L = [regions][]device.Buffer{inArena: w.arenas, inInput: inputs, inOutput: outputs, inLiteral: p.literals}, &r.mutex
	for _, l := range p.lanes[1:] {
		r.others.Go(func() { r.drive(l) })
	}
	r.drive(p.lanes[0])
	r.others.Wait()
	err := r.err
	*r = run{launched: r.launched} // an idle workspace keeps nothing of its caller's alive
	return err
}

// run is what the lanes of one run share.
type run struct {
	plan      *Plan
	ctx       context.Context
	cancelled <-chan struct{}
	stations  []*station
	buffers   [regions][]device.Buffer
	watch     Watcher
	others    sync.WaitGroup

	mutex     sync.Mutex
	progress  sync.Cond
	launched  []int // the segments of each lane so far
	err       error
	failed    atomic.Bool
	committed atomic.Bool // an update has started
}

// proceed reports whether a lane may launch more, from a step on, which may include an update.
func (r *run) proceed(next *step, update bool) bool {
	if !r.committed.Load() {
		select {
		case <-r.cancelled:
			r.decide(fmt.Errorf("stopped before %v: %w", next.value.Origin.Node, context.Cause(r.ctx)))
		default:
			if update {
				r.decide(nil)
			}
		}
	}
	return !r.failed.Load()
}

// decide lets the first to come, a cancellation or an update, settle the run's fate.
func (r *run) decide(cancellation error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.err == nil && !r.committed.Load() {
		r.committed.Store(cancellation == nil)
		r.stop(cancellation)
	}
}

// succeeded stops the run if err is not nil.
func (r *run) succeeded(err error) bool {
	if err != nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.stop(err)
	}
	return err == nil
}

func (r *run) stop(err error) {
	if r.err == nil && err != nil {
		r.err = err
		r.failed.Store(true)
		r.progress.Broadcast()
	}
}

// announce tells the other lanes that a segment's ending has been seen to.
func (r *run) announce(s *segment) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.launched[s.lane.index] = s.index + 1
	r.progress.Broadcast()
}

// await returns when the segment has been announced, or false when the run has failed.
func (r *run) await(s *segment) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for r.err == nil && r.launched[s.lane.index] <= s.index {
		r.progress.Wait()
	}
	return r.err == nil
}

func (r *run) find(at place) device.Buffer {
	if at.size == 0 {
		return device.Buffer{}
	}
	return r.buffers[at.region][at.index].Slice(at.offset, at.size)
}
