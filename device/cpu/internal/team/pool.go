package team

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// patience is how long an idle goroutine spins before it parks. It bridges the
// gap between two kernels, yet gives way soon to another process.
const patience = 200 * time.Microsecond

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

// run shares the tasks between the caller and the helpers, unless those are taken.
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

func (p *helperPool) serve(h *helper, seat int) {
	var j *job
	wanted := func() bool {
		j = p.current.Load()
		return j != nil && seat < len(j.workers) && !j.drained.Load()
	}
	for {
		if spin(wanted) {
			j.work(seat)
			continue
		}
		// Look once more after raising the flag, or a job posted just before would be missed.
		h.parked.Store(true)
		if !wanted() || !h.parked.CompareAndSwap(true, false) {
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
		} else if time.Since(since) > patience {
			return false
		}
		runtime.Gosched()
	}
}
