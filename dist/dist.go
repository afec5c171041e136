// Package dist trains one model in many processes, each on its share of every batch, over MPI.
//
// A program wraps its work in [Run], and gives the [World] to package train as
// its group. Under mpiexec or srun it then runs as one job, and otherwise alone.
package dist

import (
	"context"
	"fmt"
	"hash/fnv"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/eddy/eddy/dist/internal/mpi"
)

// World is the processes of one job. All of them make the same collective calls in the same order.
type World struct {
	rank, size int
	localRank  int

	mutex  sync.Mutex
	mpi    *mpi.Library // nil when alone
	broken error        // the first failure of a collective call, which all later ones return
}

// Rank numbers this process, from 0.
func (w *World) Rank() int { return w.rank }

// Size is the number of processes.
func (w *World) Size() int { return w.size }

// Run calls work. In a process that no launcher started it loads no MPI, and returns what work does.
//
// Under a launcher it returns only if the job cannot be joined. Otherwise it ends the process after work, so
// call it last: with status 0 if every rank succeeded, and else with 1, once each different error has been printed.
func Run(work func(*World) error) error {
	launcher, found := findLauncher()
	if !found {
		return work(&World{size: 1})
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	w, err := join(launcher)
	if err != nil {
		return fmt.Errorf("%s shows that a launcher started this process, but its job cannot be joined: %w", launcher.variable, err)
	}
	w.leave(work(w))
	return nil
}

// join starts MPI, and checks that it sees as many ranks as the launcher says.
func join(l launcher) (w *World, err error) {
	w = new(World)
	if w.mpi, err = l.load(); err != nil {
		return nil, err
	}
	if err := w.mpi.Start(); err != nil {
		return nil, err
	}
	if w.rank, w.size, err = w.mpi.Place(w.mpi.World()); err != nil {
		return nil, err
	}
	if w.size == 1 || l.ranks != 0 && l.ranks != w.size {
		return nil, fmt.Errorf("%s does not understand that launcher, and sees %d ranks: use its own mpiexec, or set %s", w.mpi.Path, w.size, libraryVariable)
	}
	return w, w.shareMachine()
}

const (
	// failureTimeout is how long a rank that has failed waits for the others, before it kills them.
	failureTimeout = 2500 * time.Millisecond
	// reportDelay gives the launcher time to pass an error on, since an abort makes it drop what it has not yet read.
	reportDelay = 500 * time.Millisecond
)

// leave ends the process, once the ranks have told each other how their work ended. Of the ranks that
// have one error, the lowest prints it. If the others do not come in time, it aborts the job.
func (w *World) leave(failure error) {
	ctx := context.Background()
	var outcome uint64 // the digest of the error, or 0
	report := func() { _, _ = fmt.Fprintf(os.Stderr, "rank %d: %v\n", w.rank, failure) }
	if failure != nil {
		timed, cancel := context.WithTimeout(ctx, failureTimeout)
		defer cancel()
		ctx = timed
		outcome = digest(failure.Error())
	}
	w.mutex.Lock()
	_ = w.meet(ctx, "leave") // a rank that is at any other call fails in it, and comes here too
	var outcomes []uint64
	err := ctx.Err()
	if err == nil {
		outcomes, err = w.mpi.Gather(ctx, w.mpi.World(), outcome)
	}
	if err != nil {
		if failure == nil {
			failure = err
		}
		report()
		time.Sleep(reportDelay)
		w.mpi.Abort()
	}
	if failure != nil && slices.Index(outcomes, outcome) == w.rank {
		report()
	}
	w.mpi.Exit(int(min(slices.Max(outcomes), 1)))
}

// digest hashes a text to a number that is never 0.
func digest(text string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text))
	return h.Sum64() | 1
}
