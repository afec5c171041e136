package train

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"github.com/eddy/eddy/exec"
)

// loader makes this rank's share of each batch, and puts it on its device, while the steps before it run.
type loader struct {
	ready  chan loaded
	stages [3]*exec.Stage // for the batch that is uploading, the one that was handed over, and the one that may still be checked
	paused sync.Mutex     // keeps the loader from reading the graph while a validation may add nodes to it

	cancel  context.CancelFunc
	working sync.WaitGroup
}

type loaded struct {
	feed exec.Feed
	err  error
}

// startLoader keeps enough batches under way for every core to have a sample.
func (l *loop) startLoader() *loader {
	ctx, cancel := context.WithCancel(context.Background())
	d := &loader{ready: make(chan loaded), cancel: cancel}
	for i := range d.stages {
		d.stages[i] = l.machine.Stage()
	}
	from, to := l.team.share(l.Batch)
	to = max(to, from+1) // a rank without a share must still take each step, with a weight of 0
	job := l.Job
	first := l.position.Samples + from
	steps := l.Steps - l.Step()
	coming := make(chan chan loaded, max(runtime.GOMAXPROCS(0)/(to-from), 1))
	d.working.Go(func() { d.upload(ctx, coming) })
	d.working.Go(func() {
		defer close(coming)
		for step := range steps {
			result := make(chan loaded, 1)
			if !send(ctx, coming, result) {
				return
			}
			d.working.Go(func() {
				feed, err := job.load(ctx, first+step*job.Batch, to-from)
				result <- loaded{feed, err}
			})
		}
	})
	return d
}

// upload waits for each batch in turn, puts it on its device, and hands it to the loop.
func (d *loader) upload(ctx context.Context, coming <-chan chan loaded) {
	turn := 0
	for result := range coming {
		batch := <-result
		turn++
		if batch.err == nil {
			d.paused.Lock()
			batch.feed, batch.err = d.stages[turn%len(d.stages)].Load(batch.feed)
			d.paused.Unlock()
		}
		if !send(ctx, d.ready, batch) {
			return
		}
	}
}

func send[T any](ctx context.Context, to chan<- T, value T) (sent bool) {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}

func (d *loader) next(ctx context.Context) (exec.Feed, error) {
	select {
	case batch := <-d.ready:
		return batch.feed, batch.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (d *loader) close() (err error) {
	d.cancel()
	d.working.Wait()
	for _, stage := range d.stages {
		err = errors.Join(err, stage.Close())
	}
	return err
}
