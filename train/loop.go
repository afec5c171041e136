package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/optim"
)

// loop is the state of one call of [Run.Train].
type loop struct {
	*Run
	Job
	graph     *graph.Graph
	optimiser *optim.Optimiser
	average   *optim.Average // or nil
	machine   *exec.Machine
	fetched   exec.Into
	fed       exec.Feed // the latest batch

	loader   *loader
	log      *metricLog // on rank 0
	progress progress
	saved    saving
}

// start builds the step, and brings every rank to the run's position.
func (l *loop) start() error {
	if err := l.team.agree(l.build()); err != nil {
		return err
	}
	if err := l.restore(); err != nil {
		return err
	}
	l.loader = l.startLoader()
	return l.team.onLeader(func() (err error) {
		l.progress = newProgress(l.Progress, l.Step(), l.Steps)
		l.log, err = openLog(l.folder, l.position.Recorded)
		return err
	})
}

// build checks the job, adds the optimiser to its graph, and makes the machine.
func (l *loop) build() (err error) {
	if err := l.check(); err != nil {
		return err
	}
	if l.Step() > l.Steps {
		return fmt.Errorf("the run has taken %d steps, and the job has only %d", l.Step(), l.Steps)
	}
	if l.graph, err = graph.Of(l.Loss); err != nil {
		return err
	}
	if l.team.Size() > 1 {
		if l.Optimiser.Gradients != nil {
			return errors.New("a job for several ranks cannot have Gradients of its own")
		}
		l.Optimiser.Gradients = l.team.gradients(l.weight(), l.Inputs)
	}
	l.graph.SetTraining(true)
	if l.optimiser, err = optim.Minimise(l.Loss, l.Optimiser); err != nil {
		return err
	}
	if l.Average != 0 {
		if l.average, err = optim.NewAverage(l.graph, l.Average); err != nil {
			return err
		}
	}
	l.fetched = exec.Into{l.optimiser.Step: nil, l.optimiser.Factor: nil, l.Loss: nil}
	if l.Optimiser.ClipNorm > 0 { // otherwise it would cost a pass over the gradients
		l.fetched[l.optimiser.GradNorm] = nil
	}
	l.machine, err = exec.New(l.graph, l.Machine...)
	return err
}

func (l *loop) run(ctx context.Context) error {
	for {
		if err := l.betweenSteps(ctx); err != nil || l.Step() == l.Steps {
			return err
		}
		batch, err := l.loader.next(ctx)
		if err := l.team.agree(orInterrupted(ctx, err)); err != nil {
			return l.saveAndFail(err)
		}
		if err := l.step(batch); err != nil {
			return fmt.Errorf("step %d: %w", l.Step()+1, err)
		}
	}
}

// step is never cancelled, since other ranks may be waiting in it.
func (l *loop) step(batch exec.Feed) error {
	var loss, norm float64
	l.fed = batch
	err := l.machine.RunInto(context.Background(), batch, l.fetched)
	if err == nil && l.average != nil {
		_, err = l.machine.Run(context.Background(), nil, l.average.Update)
	}
	if err == nil {
		loss = l.weight() * l.scalar(l.Loss)
		norm = l.weight() * l.scalar(l.optimiser.GradNorm)
	}
	if err := l.team.agree(err, &loss, &norm); err != nil {
		return err
	}
	if err := cmp.Or(checkFinite("the loss", loss), checkFinite("the gradient's norm", norm)); err != nil {
		return err
	}
	p := &l.position
	p.Step++
	p.Samples += l.Batch
	p.Pending = pending{Steps: p.Pending.Steps + 1, Loss: p.Pending.Loss + loss, Norm: p.Pending.Norm + norm, Rate: l.rate()}
	l.progress.stepped(p.Step, loss)
	return nil
}

// withAverage calls f while the parameters hold their averages, if the job keeps any.
func (l *loop) withAverage(f func() error) error {
	if l.average == nil {
		return f()
	}
	if _, err := l.machine.Run(context.Background(), nil, l.average.Swap); err != nil {
		return err
	}
	err := f()
	_, swapErr := l.machine.Run(context.Background(), nil, l.average.Swap)
	return cmp.Or(swapErr, err)
}

// weight is this rank's part in a mean over the whole batch.
func (l *loop) weight() float64 {
	from, to := l.team.share(l.Batch)
	return float64(to-from) / float64(l.Batch)
}

// scalar is what the latest step gave a node, or 0 if it is not fetched.
func (l *loop) scalar(n *graph.Node) float64 {
	if l.fetched[n] == nil {
		return 0
	}
	return scalarOf(l.fetched[n])
}

// rate is the latest step's learning rate: that of the first group, if only groups are trained.
func (l *loop) rate() float64 {
	if o := l.Optimiser; o.Rate == 0 {
		return o.Groups[0].Rate * l.scalar(l.optimiser.Factor)
	}
	return l.Optimiser.Rate * l.scalar(l.optimiser.Factor)
}

func (l *loop) close() (err error) {
	l.progress.close()
	if l.loader != nil {
		err = l.loader.close()
	}
	if l.log != nil {
		err = errors.Join(err, l.log.close())
	}
	if l.machine != nil {
		err = errors.Join(err, l.machine.Close())
	}
	return err
}

// notFinite is an error with a text of its own, which wraps [exec.ErrNotFinite].
type notFinite string

func (e notFinite) Error() string { return string(e) }
func (notFinite) Unwrap() error   { return exec.ErrNotFinite }

func checkFinite(what string, value float64) error {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return notFinite(fmt.Sprintf("%s is %v", what, value))
	}
	return nil
}
