// Package team runs a kernel's loops on all cores, and lends it scratch memory.
package team

import (
	"runtime"

	"github.com/eddy/eddy/internal/intmath"
)

// Team is the workers and the scratch memory of one stream. One goroutine uses it at a time.
type Team struct {
	Scratch // shared by the tasks, until the next Reset
	workers []*Scratch
}

// Size is the number of cores that the loops use.
func (t *Team) Size() int { return len(t.workers) }

// Reset takes back the shared scratch memory. It grows each worker's own to the most that any
// worker has needed, so that the same tasks never allocate again, whichever workers run them.
func (t *Team) Reset() {
	t.reset()
	need := 0
	for _, w := range t.workers {
		need = max(need, len(w.block))
	}
	for _, w := range t.workers {
		w.reserve(need)
		w.reset()
	}
}

// FollowRuntime sets the team's size to GOMAXPROCS.
func (t *Team) FollowRuntime() {
	size := runtime.GOMAXPROCS(0)
	for len(t.workers) < size {
		t.workers = append(t.workers, new(Scratch))
	}
	t.workers = t.workers[:size]
}

// For runs body for each task, with scratch memory that lasts for that task.
// A panic in a task is raised again here, once all have ended.
func (t *Team) For(tasks int, body func(s *Scratch, task int)) {
	if tasks > 1 && len(t.workers) > 1 && pool.run(t.workers, tasks, body) {
		return
	}
	for task := range tasks {
		t.workers[0].reset()
		body(t.workers[0], task)
	}
}

// Grain is the number of elements that make a task worth handing to another core.
const Grain = 8192

// Range splits the items from 0 up to n into tasks of about [Grain] elements, given the number of elements in one item.
// The split does not depend on the number of cores.
func (t *Team) Range(n, elements int, body func(s *Scratch, lo, hi int)) {
	size := max(Grain/elements, n/1024, 1)
	t.For(intmath.CeilDiv(n, size), func(s *Scratch, task int) { body(s, task*size, min((task+1)*size, n)) })
}
