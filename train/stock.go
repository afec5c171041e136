package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// takeStock does what is due between steps: it validates, logs and saves.
func (l *loop) takeStock(ctx context.Context) error {
	p, v := &l.position, l.Validation
	fresh, last := p.Recorded < p.Step, p.Step == l.Steps
	validates := fresh && v.Items > 0 && (p.Step == 0 || last || isMultiple(p.Step, v.Every))
	var record Record
	if validates || fresh && p.Step > 0 && (last || isMultiple(p.Step, cmp.Or(l.LogEvery, defaultLogEvery))) {
		record = l.trainingRecord()
	}
	best := false
	if validates {
		means, err := l.validate(ctx)
		if errors.Is(err, ErrInterrupted) {
			return l.saveAndFail(err) // a resumed run validates first
		}
		if err != nil {
			return cmp.Or(l.checkHealth(), err)
		}
		for i, name := range v.Metrics {
			record[ValidationPrefix+name] = means[i]
		}
		if best = p.Best == nil || means[0] != *p.Best && means[0] > *p.Best == v.HigherIsBetter; best {
			p.Best = &means[0]
		}
		l.progress.validated(v.Metrics[0], means[0])
	}
	if record != nil {
		p.Recorded, p.Pending = p.Step, pending{}
	}
	return l.team.onLeader(func() error {
		if record != nil {
			if err := l.log.append(record); err != nil {
				return err
			}
		}
		if validates || !p.Saved || last && fresh || l.saved.isDue(p.Step, l.SaveEvery) {
			return l.save(best)
		}
		return nil
	})
}

// trainingRecord has the means of the steps since the last record.
func (l *loop) trainingRecord() Record {
	record, sums := Record{"step": float64(l.Step())}, l.position.Pending
	if steps := float64(sums.Steps); steps > 0 {
		record["loss"], record["rate"] = sums.Loss/steps, sums.Rate
		if l.Optimiser.ClipNorm > 0 {
			record["gradient_norm"] = sums.Norm / steps
		}
	}
	return record
}

// validate has each rank score its share of the items, and returns the means of all.
func (l *loop) validate(ctx context.Context) ([]float64, error) {
	means, sums := make([]float64, len(l.Validation.Metrics)), []*float64{}
	for i := range means {
		sums = append(sums, &means[i])
	}
	if err := l.team.agree(orInterrupted(ctx, l.scoreShare(ctx, means)), sums...); err != nil {
		return nil, err
	}
	for i := range means {
		means[i] /= float64(l.Validation.Items)
	}
	return means, nil
}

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

// saveAndFail keeps the steps so far, when what ends the run has not touched the model.
// If they cannot be kept, that is the error, with the cause in its text alone.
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
