package team

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// spinTime is how long an idle goroutine spins before it parks. That is longer than
// the gap between two kernels, and short enough not to starve another process.
const spinTime = 200 * time.Microsecond

// pool is the process's helper goroutines. They serve one loop at a time.
var pool helperPool

type helperPool struct {
	owner   sync.Mutex
	helpers []*helper
	current atomic.Pointer[job]
}

type helper struct {
	parked atomic.Bool
	wake   chan struct{}
}

// run shares the tasks between the caller and the helpers, and returns true. It returns false at once if another loop has the helpers.
func (p *helperPool) run(workers []*Scratch, tasks int, body func(*Scratch, int)) bool {
	if !p.owner.TryLock() {
		return false
	}
	defer p.owner.Unlock()
	j := newJob(workers[:min(len(workers), tasks)], tasks, body)
	p.current.Store(j)
	for i := range len(j.workers) - 1 {
		if i == len(p.helpers) {
			p.helpers = append(p.helpers, &helper{wake: make(chan struct{}, 1)})
			go p.serve(p.helpers[i], i+1)
		}
		if h := p.helpers[i]; h.parked.CompareAndSwap(true, false) {
			h.wake <- struct{}{}
		}
	}
	j.work(0)
	spin(func() bool { return j.left.Load() == 0 })
	j.finished.Wait()
	p.current.Store(nil)
	if failure := j.failure.Load(); failure != nil {
		panic(*failure)
	}
	return true
}

func (p *helperPool) serve(h *helper, worker int) {
	var j *job
	hasWork := func() bool {
		j = p.current.Load()
		return j != nil && worker < len(j.workers) && !j.drained.Load()
	}
	for {
		if spin(hasWork) {
			j.work(worker)
			continue
		}
		// Look once more after setting parked, or a job posted just before would be missed.
		h.parked.Store(true)
		if !hasWork() || !h.parked.CompareAndSwap(true, false) {
			j = nil
			<-h.wake
		}
	}
}

// spin polls for a short while, and reports whether ready came true.
func spin(ready func() bool) bool {
	var since time.Time
	for {
		for range 2048 {
			if ready() {
				return true
			}
		}
		if since.IsZero() {
			since = time.Now()
		} else if time.Since(since) > spinTime {
			return false
		}
		runtime.Gosched()
	}
}
