package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/eddy/eddy/graph"
)

// betweenSteps validates, logs and saves, as far as each is due.
func (l *loop) betweenSteps(ctx context.Context) error {
	p := &l.position
	isNew := p.Recorded < p.Step // A resumed run may have recorded this step already.
	isLast := p.Step == l.Steps
	validates := isNew && l.Validation.Items > 0 && (p.Step == 0 || isLast || isMultiple(p.Step, l.Validation.Every))
	logs := validates || isNew && p.Step > 0 && (isLast || isMultiple(p.Step, cmp.Or(l.LogEvery, defaultLogEvery)))

	record, isBest := l.trainingRecord(), false
	if validates {
		means, err := l.validate(ctx)
		if errors.Is(err, ErrInterrupted) {
			return l.saveAndFail(err) // A resumed run validates first.
		}
		if err != nil {
			return cmp.Or(l.checkHealth(), err)
		}
		isBest = l.noteScores(means, record)
	}
	if logs {
		p.Recorded = p.Step
		p.Pending = pending{}
	}
	return l.team.onLeader(func() error {
		if logs {
			if err := l.log.append(record); err != nil {
				return err
			}
		}
		if validates || !p.Saved || isLast && isNew || l.saved.isDue(p.Step, l.SaveEvery) {
			return l.save(isBest)
		}
		return nil
	})
}

// noteScores adds a validation's means to a record and to the progress bar, and reports whether they are the best so far.
func (l *loop) noteScores(means []float64, record Record) (isBest bool) {
	for i, name := range l.Validation.Metrics {
		record[ValidationPrefix+name] = means[i]
	}
	l.progress.validated(l.Validation.Metrics[0], means[0])
	isBest = l.position.Best == nil || l.Validation.improves(means[0], *l.position.Best)
	if isBest {
		l.position.Best = &means[0]
	}
	return isBest
}

// trainingRecord has the means of the steps since the last record.
func (l *loop) trainingRecord() Record {
	record, sums := Record{"step": float64(l.Step())}, l.position.Pending
	if steps := float64(sums.Steps); steps > 0 {
		record["loss"] = sums.Loss / steps
		record["rate"] = sums.Rate
		if l.Optimiser.ClipNorm > 0 {
			record["gradient_norm"] = sums.Norm / steps
		}
	}
	return record
}

// validate has each rank score its share of the items, and returns the means of all.
func (l *loop) validate(ctx context.Context) ([]float64, error) {
	// The model that is scored must be the one that is saved, even if it keeps state that only a rank's own samples have moved.
	if err := l.copyFromLeader(graph.State); err != nil {
		return nil, err
	}
	means, sums := make([]float64, len(l.Validation.Metrics)), []*float64{}
	for i := range means {
		sums = append(sums, &means[i])
	}
	err := l.withAverage(func() error { return l.scoreShare(ctx, means) })
	if err := l.team.agree(orInterrupted(ctx, err), sums...); err != nil {
		return nil, err
	}
	for i := range means {
		means[i] /= float64(l.Validation.Items)
	}
	return means, nil
}

// scoreShare adds the scores of this rank's items to the sums.
func (l *loop) scoreShare(ctx context.Context, sums []float64) error {
	l.loader.paused.Lock()
	defer l.loader.paused.Unlock()
	l.graph.SetTraining(false)
	defer l.graph.SetTraining(true)
	v := l.Validation
	for item, end := l.team.share(v.Items); item < end && ctx.Err() == nil; item++ {
		scores, err := v.Score(ctx, item)
		if err == nil && len(scores) != len(sums) {
			err = fmt.Errorf("%d scores came for the metrics %v", len(scores), v.Metrics)
		}
		for i := 0; i < len(sums) && err == nil; i++ {
			err = checkFinite(v.Metrics[i], scores[i])
			sums[i] += scores[i]
		}
		if err != nil {
			return fmt.Errorf("validating step %d: %w", l.Step(), err)
		}
	}
	return nil
}

// saveAndFail saves a checkpoint, and returns the cause that ends the run, which must have left the model
// sound. If saving fails, the error only mentions the cause, since wrapping [ErrInterrupted] promises a checkpoint.
func (l *loop) saveAndFail(cause error) error {
	err := l.team.onLeader(func() error {
		if l.position.Saved && l.saved.step == l.Step() {
			return nil
		}
		return l.save(false)
	})
	if err != nil {
		return fmt.Errorf("%s; %w", cause.Error(), err)
	}
	return cause
}
