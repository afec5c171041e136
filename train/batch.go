package train

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// load stacks count samples, from the index first up.
func (j Job) load(ctx context.Context, first, count int) (exec.Feed, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	stacks := make([]stack, len(j.Inputs))
	for i := range count {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return j.loadInto(stacks, first+i, i, count)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	feed := exec.Feed{}
	for i, input := range j.Inputs {
		feed[input] = values.Dense(stacks[i].Tensor, values.Dtype(stacks[i].DType))
	}
	return feed, nil
}

// loadInto puts the sample with an index at a place in each input's stack of count samples.
func (j Job) loadInto(stacks []stack, index, place, count int) error {
	sample, err := j.Data(index)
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

// stack is one input's batch, into which goroutines put samples. The first sample to arrive gives it its type.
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
