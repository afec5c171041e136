// Package train runs the training of any model: it loads batches ahead, validates,
// logs metrics, and keeps checkpoints from which a run goes on with the same bits.
//
// A [Folder] creates or resumes a [Run], and the run trains a [Job].
package train

import (
	"context"
	"errors"
	"fmt"
	"io"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/optim"
)

const (
	maxBatch        = 1 << 20
	defaultLogEvery = 10
)

// Job is a model, its data, and how to train one on the other.
type Job struct {
	Loss      *graph.Node // the mean over a batch
	Optimiser optim.Options
	Inputs    []*graph.Node // each is fed a batch along its first axis
	Data      Source

	Steps int // in all, those before a resume included
	Batch int // samples a step, over all ranks

	// Average, if it is not 0, is the decay of an [optim.Average] of the weights, such as 0.999. The average is then
	// what is validated, and what the weights' file and the best checkpoint hold.
	Average float64

	Validation Validation
	LogEvery   int // steps for each record of the mean loss; the default is 10
	// SaveEvery is the steps between checkpoints. By default they are 10 seconds apart, or more if
	// they would take over 1% of the time. A run also saves at its start and end, and on validating.
	SaveEvery int

	Machine  []exec.Option
	Progress io.Writer // shows a bar, unless it is nil
}

// Source gives a sample: a tensor for each of the job's inputs, without the batch's axis. Step s, from 0,
// trains on the indices from s×Batch up. Many goroutines call it at once, and ahead of time, so the result
// must depend on the index alone. See [Shuffled].
type Source func(index int) ([]tensor.Tensor, error)

// Validation scores a model, in evaluation mode, at the start and end of a run and every so many steps.
// There is none unless it has items.
type Validation struct {
	Items, Every int
	// Metrics names what Score returns. Each is logged as its mean over the items, and the first picks the best checkpoint.
	Metrics        []string
	HigherIsBetter bool
	Score          func(ctx context.Context, item int) ([]float64, error)
}

// improves reports whether a score is better than the best before it.
func (v Validation) improves(score, best float64) bool {
	if v.HigherIsBetter {
		return score > best
	}
	return score < best
}

func (j Job) check() error {
	switch v := j.Validation; {
	case j.Data == nil || len(j.Inputs) == 0:
		return errors.New("a job needs Inputs and Data")
	case j.Steps < 1:
		return fmt.Errorf("the number of steps must be positive, but is %d", j.Steps)
	case j.Batch < 1 || j.Batch > maxBatch:
		return fmt.Errorf("a batch has 1 to %d samples, not %d", maxBatch, j.Batch)
	case min(j.LogEvery, j.SaveEvery, v.Every, v.Items) < 0:
		return errors.New("LogEvery, SaveEvery and the validation's Every and Items cannot be negative")
	case (v.Items > 0) != (v.Score != nil) || v.Items > 0 && len(v.Metrics) == 0:
		return errors.New("a validation needs Items, Metrics and Score")
	}
	return nil
}

func isMultiple(step, period int) bool { return period > 0 && step%period == 0 }
