package train

import (
	"context"
	"errors"
	"fmt"

	"github.com/gofrs/flock"

	"github.com/eddy/eddy/safetensors"
)

// Run is one training in its folder, which it holds until it is closed.
type Run struct {
	folder   Folder
	team     team
	lock     *flock.Flock      // on rank 0
	stored   *safetensors.File // on rank 0, the checkpoint to go on from
	position position
	trained  bool
}

// Step is the number of steps that the run has taken.
func (r *Run) Step() int { return r.position.Step }

// Leads reports whether this is rank 0, which alone should write to the folder and the terminal.
func (r *Run) Leads() bool { return r.team.leads() }

// HasCheckpoint reports whether [Run.Train] goes on from a checkpoint, whatever values the job's parameters have.
func (r *Run) HasCheckpoint() bool { return r.position.Saved }

// Train adds the optimiser to the job's graph, and steps until the job is done. It is called once, on every rank.
//
// When ctx is done or a sample cannot be loaded, it saves a checkpoint before it fails. When the loss or a parameter stops
// being finite, it fails with [exec.ErrNotFinite] and saves nothing: the graph's values are then useless, but the last checkpoint is sound.
func (r *Run) Train(ctx context.Context, job Job) (err error) {
	if r.trained {
		return errors.New("a run trains once: close it, and resume its folder")
	}
	r.trained = true
	l := &loop{Run: r, Job: job}
	defer func() { err = errors.Join(err, l.close()) }()
	if err := l.start(); err != nil {
		return err
	}
	if err = l.run(ctx); err != nil && r.Leads() && r.HasCheckpoint() {
		return fmt.Errorf("%w; step %d is saved in %s", err, l.saved.step, r.folder.path(LastFile))
	}
	return err
}

// Close lets other processes use the folder.
func (r *Run) Close() error {
	if r.lock == nil {
		return nil
	}
	return r.lock.Close()
}
