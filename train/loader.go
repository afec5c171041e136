package train

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// loader makes this rank's share of each batch, in order, while the steps before it run.
type loader struct {
	source Source
	inputs []*graph.Node

	coming  chan chan loaded
	cancel  context.CancelFunc
	working sync.WaitGroup
}

type loaded struct {
	feed exec.Feed
	err  error
}

// startLoader keeps enough batches under way for every core to have a sample.
func (l *loop) startLoader() *loader {
	from, to := l.team.share(l.Batch)
	ctx, cancel := context.WithCancel(context.Background())
	d := &loader{source: l.Data, inputs: l.Inputs, cancel: cancel, coming: make(chan chan loaded, max(runtime.GOMAXPROCS(0)/(to-from), 1))}
	first, steps := l.position.Samples+from, l.Steps-l.Step()
	d.working.Go(func() {
		for step := range steps {
			result := make(chan loaded, 1)
			select {
			case d.coming <- result:
			case <-ctx.Done():
				return
			}
			d.working.Go(func() {
				feed, err := d.load(ctx, first+step*l.Batch, to-from)
				result <- loaded{feed, err}
			})
		}
	})
	return d
}

func (d *loader) next(ctx context.Context) (exec.Feed, error) {
	select {
	case batch := <-<-d.coming:
		return batch.feed, batch.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (d *loader) close() {
	d.cancel()
	d.working.Wait()
}

// load stacks count samples, from the index first up.
func (d *loader) load(ctx context.Context, first, count int) (exec.Feed, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	stacks := make([]stack, len(d.inputs))
	for i := 0; i < count; i++ {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return d.loadInto(stacks, first+i, i, count)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	feed := exec.Feed{}
	for i, input := range d.inputs {
		feed[input] = values.Dense(stacks[i].Tensor, values.Dtype(stacks[i].DType))
	}
	return feed, nil
}

func (d *loader) loadInto(stacks []stack, index, place, count int) error {
	sample, err := d.source(index)
	if err != nil {
		return err
	}
	if len(sample) != len(stacks) {
		return fmt.Errorf("sample %d has %d tensors for %d inputs", index, len(sample), len(stacks))
	}
	for i, value := range sample {
		t, _, err := values.Read(value)
		if err == nil {
			err = stacks[i].put(t, place, count)
		}
		if err != nil {
			return fmt.Errorf("tensor %d of sample %d: %w", i, index, err)
		}
	}
	return nil
}

// stack is one input's batch. The first sample to arrive gives it its type.
type stack struct {
	ir.Tensor
	once sync.Once
	err  error
}

func (s *stack) put(t ir.Tensor, place, count int) error {
	whole := ir.Type{DType: t.DType, Shape: append(ir.Shape{count}, t.Shape...)}
	s.once.Do(func() { s.Tensor, s.err = values.Alloc(whole) })
	if s.err != nil {
		return s.err
	}
	if !s.Equal(whole) {
		return fmt.Errorf("it is %v, and another in its batch is %v", t.Type, ir.Type{DType: s.DType, Shape: s.Shape[1:]})
	}
	copy(s.Data[place*len(t.Data):], t.Data)
	return nil
}
