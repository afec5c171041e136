package plan

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/memory"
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

// Run runs the plan in a workspace from the pool, with each input and output in the memory that the plan names. It
// heeds ctx until the first update, and from there on finishes. When it returns, every stream is idle. watch may be nil.
func (p *Plan) Run(ctx context.Context, pool *Pool, inputs, outputs []device.Buffer, watch Watcher) error {
	w, err := pool.borrow(p)
	if err != nil {
		return err
	}
	defer pool.giveBack(w, p)

	r := &w.run
	*r = run{plan: p, ctx: ctx, done: ctx.Done(), lanes: w.current, watch: watch, announced: r.announced[:0]}
	defer func() { *r = run{announced: r.announced} }() // an idle workspace keeps nothing of its caller's alive
	r.announced = append(r.announced, make([]int, len(p.lanes))...)
	r.buffers = [regions][]device.Buffer{inArena: w.arenas, inInput: inputs, inOutput: outputs, inLiteral: p.literals}
	r.progress.L = &r.mutex

	if err := w.reserveScratch(r); err != nil || len(p.lanes) == 0 {
		return err
	}
	for _, l := range p.lanes[1:] {
		r.others.Go(func() { r.driverOf(l).drive() })
	}
	r.driverOf(p.lanes[0]).drive()
	r.others.Wait()
	if r.committed.Load() && errors.Is(r.err, memory.ErrExhausted) {
		return fmt.Errorf("%w; some updates of this run have been applied", r.err)
	}
	return r.err
}

// run is what the lanes of one run share.
type run struct {
	plan    *Plan
	ctx     context.Context
	done    <-chan struct{} // ctx's
	lanes   []*laneState
	buffers [regions][]device.Buffer
	watch   Watcher
	others  sync.WaitGroup // the goroutines of all lanes but the first

	mutex     sync.Mutex
	progress  sync.Cond // signals a change to announced or err
	announced []int     // for each lane, how many of its segments the others may rely on
	err       error
	failed    atomic.Bool // err is set
	committed atomic.Bool // an update has started, so the run can no longer be cancelled
}

// mayLaunch reports whether a lane may go on with a step, or with several from that one on. If they update anything, the run commits.
func (r *run) mayLaunch(next *step, updates bool) bool {
	if !r.committed.Load() {
		select {
		case <-r.done:
			r.cancel(stoppedBefore(r.ctx, next))
		default:
			if updates {
				r.commit()
			}
		}
	}
	return !r.failed.Load()
}

func stoppedBefore(ctx context.Context, s *step) error {
	return fmt.Errorf("stopped before %v: %w", s.value.Origin.Node, context.Cause(ctx))
}

// cancel and commit exclude each other: whichever lane comes first decides for all.
func (r *run) cancel(err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.committed.Load() {
		r.fail(err)
	}
}

func (r *run) commit() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.err == nil {
		r.committed.Store(true)
	}
}

// check reports whether err is nil, and otherwise fails the run with it.
func (r *run) check(err error) bool {
	if err == nil {
		return true
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.fail(err)
	return false
}

// fail keeps the first error, and wakes the lanes that wait. The caller holds the mutex.
func (r *run) fail(err error) {
	if r.err == nil {
		r.err = err
		r.failed.Store(true)
		r.progress.Broadcast()
	}
}

// announce tells the other lanes that a segment has finished, or that its event has been recorded.
func (r *run) announce(s *segment) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.announced[s.lane.index] = s.index + 1
	r.progress.Broadcast()
}

// await returns true when the segment has been announced, or false when the run has failed.
func (r *run) await(s *segment) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for r.err == nil && r.announced[s.lane.index] <= s.index {
		r.progress.Wait()
	}
	return r.err == nil
}

// find returns the memory that a place stands for in this run.
func (r *run) find(at place) device.Buffer {
	if at.size == 0 {
		return device.Buffer{}
	}
	return r.buffers[at.region][at.index].Slice(at.offset, at.size)
}
