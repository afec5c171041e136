package team

import (
	"sync"
	"sync/atomic"
)

// job is one parallel loop. Each worker starts on a share of its own, which
// keeps neighbouring tasks in one core's cache, and then helps with the others.
type job struct {
	body     func(*Scratch, int)
	workers  []*Scratch
	shares   []share
	drained  atomic.Bool  // every task has been claimed
	left     atomic.Int64 // tasks that have not ended
	finished sync.WaitGroup
	failure  atomic.Pointer[any]
}

// share is a range of tasks. Its padding keeps each counter in a cache line of its own.
type share struct {
	next atomic.Int64
	end  int64
	_    [cacheLine - 16]byte
}

func newJob(workers []*Scratch, tasks int, body func(*Scratch, int)) *job {
	j := &job{body: body, workers: workers, shares: make([]share, len(workers))}
	for i := range j.shares {
		j.shares[i].next.Store(int64(i * tasks / len(workers)))
		j.shares[i].end = int64((i + 1) * tasks / len(workers))
	}
	j.left.Store(int64(tasks))
	j.finished.Add(1)
	return j
}

// work runs tasks until none is left to claim.
func (j *job) work(worker int) {
	var done int64
	for i := range j.shares {
		s := &j.shares[(worker+i)%len(j.shares)]
		for task := s.next.Add(1) - 1; task < s.end; task = s.next.Add(1) - 1 {
			j.do(j.workers[worker], int(task))
			done++
		}
	}
	j.drained.Store(true)
	if done > 0 && j.left.Add(-done) == 0 {
		j.finished.Done()
	}
}

// do runs one task, and keeps the first panic.
func (j *job) do(s *Scratch, task int) {
	defer func() {
		if r := recover(); r != nil {
			failure := r
			j.failure.CompareAndSwap(nil, &failure)
		}
	}()
	s.reset()
	j.body(s, task)
}
