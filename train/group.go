package train

import (
	"context"
	"errors"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/optim"
)

// Group is the processes that train one model together, each on its share of every batch.
// All of them make the same calls in the same order. Package dist has one.
type Group interface {
	Rank() int
	Size() int
	// Broadcast overwrites data, which has one length on all ranks, with rank 0's.
	Broadcast(data []byte) error
	// Sum replaces each value by its sum over the ranks, with the same bits on all.
	Sum(values []float64) error
	// Gradients sums the gradients of all ranks' losses, each times its rank's weight.
	Gradients(weight float64) optim.Gradients
}

// alone is the group of one process.
type alone struct{}

func (alone) Rank() int                         { return 0 }
func (alone) Size() int                         { return 1 }
func (alone) Broadcast([]byte) error            { return nil }
func (alone) Sum([]float64) error               { return nil }
func (alone) Gradients(float64) optim.Gradients { return nil }

var errElsewhere = errors.New("another rank has failed")

// team adds the ways of agreeing that the loop needs to a group's broadcast and sum.
type team struct{ Group }

func (t team) leads() bool { return t.Rank() == 0 }

// gradients is the group's Gradients. A group that can make use of it is told which inputs hold the batch.
func (t team) gradients(weight float64, inputs []*graph.Node) optim.Gradients {
	type batchAware interface {
		BatchGradients(weight float64, inputs []*graph.Node) optim.Gradients
	}
	if group, ok := t.Group.(batchAware); ok {
		return group.BatchGradients(weight, inputs)
	}
	return t.Gradients(weight)
}

// share is this rank's part of n things. Parts differ by at most one.
func (t team) share(n int) (from, to int) {
	return n * t.Rank() / t.Size(), n * (t.Rank() + 1) / t.Size()
}

// agree fails on every rank if err is set on any, and otherwise sums the values.
// If all that went wrong is that ranks were interrupted, the error on all is ErrInterrupted.
func (t team) agree(err error, values ...*float64) error {
	const failed, interrupted = 0, 1
	sums := make([]float64, 2, 2+len(values))
	if errors.Is(err, ErrInterrupted) {
		sums[interrupted] = 1
	} else if err != nil {
		sums[failed] = 1
	}
	for _, value := range values {
		sums = append(sums, *value)
	}
	failedHere := sums[failed] > 0
	switch broken := t.Sum(sums); {
	case failedHere:
		return err
	case broken != nil:
		return broken
	case sums[failed] > 0:
		return errElsewhere
	case sums[interrupted] > 0:
		return ErrInterrupted
	}
	for i, value := range values {
		*value = sums[2+i]
	}
	return nil
}

// ErrInterrupted is wrapped by the error of a run whose context was done, on any rank, and which has saved a checkpoint.
var ErrInterrupted = errors.New("interrupted")

// orInterrupted returns ErrInterrupted if the context is done, and otherwise err.
func orInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	return err
}

// onLeader calls f on rank 0, and fails everywhere if that does.
func (t team) onLeader(f func() error) (err error) {
	if t.leads() {
		err = f()
	}
	return t.agree(err)
}

// fromLeader calls f on rank 0, and gives every rank the result.
func (t team) fromLeader(f func() ([]byte, error)) (data []byte, err error) {
	if t.leads() {
		data, err = f()
	}
	length := float64(len(data))
	if err := t.agree(err, &length); err != nil {
		return nil, err
	}
	if !t.leads() {
		data = make([]byte, int(length))
	}
	return data, t.Broadcast(data)
}
