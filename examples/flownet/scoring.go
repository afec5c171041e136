package main

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/flow/dataset"
	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/examples/flownet/report"
	"github.com/eddy/eddy/examples/flownet/synth"
)

// question is a pair to be scored on, from files or generated.
type question struct {
	name, source string
	read         func() (dataset.Example, error)
}

func questionsOf(pairs []dataset.Pair) (questions []question) {
	for _, pair := range pairs {
		questions = append(questions, question{pair.Name, pair.Truth, pair.Read})
	}
	return questions
}

// generatedQuestions are the same for every run, and their textures are not those of any likely seed.
func generatedQuestions(count int) (questions []question) {
	const width, height, seed = 256, 192, math.MaxUint64
	generator := sync.OnceValue(func() *synth.Generator { return synth.New(seed) })
	for i := range count {
		name := fmt.Sprint("generated pair ", i+1)
		questions = append(questions, question{name, name, func() (e dataset.Example, _ error) {
			e.Frame1, e.Frame2, e.Truth = generator().Pair(uint64(i), width, height)
			return e, nil
		}})
	}
	return questions
}

// spread picks at most count items, evenly spaced.
func spread[T any](items []T, count int) (picked []T) {
	count = min(count, len(items))
	for i := range count {
		picked = append(picked, items[i*len(items)/count])
	}
	return picked
}

type answer struct {
	dataset.Example
	predicted flow.Field
	flow.Metrics
}

func (q question) ask(ctx context.Context, p *models.Predictor) (a answer, err error) {
	if a.Example, err = q.read(); err != nil {
		return a, err
	}
	if a.predicted, err = p.Predict(ctx, a.Frame1, a.Frame2); err == nil {
		a.Metrics, err = flow.Score(a.predicted, a.Truth)
	}
	if err != nil {
		return a, fmt.Errorf("%s: %w", q.source, err)
	}
	return a, nil
}

func drawAnswers(ctx context.Context, p *models.Predictor, questions []question) (pictures []report.Pair, err error) {
	for _, q := range questions {
		a, err := q.ask(ctx, p)
		if err != nil {
			return nil, err
		}
		pair := report.Draw(q.name, a.Example, a.predicted)
		pair.Note += fmt.Sprintf("; EPE %.3f", a.EPE)
		pictures = append(pictures, pair)
	}
	return pictures, nil
}

// The metrics, as logs and as tables name them, in the order of metricValues.
var (
	metricNames    = []string{"epe", "over_1px", "over_3px", "over_5px", "fl_all"}
	metricHeadings = []string{"EPE", ">1px", ">3px", ">5px", "Fl-all"}
)

func metricValues(m flow.Metrics) []float64 {
	return []float64{m.EPE, m.Over1, m.Over3, m.Over5, m.FlAll}
}

func metricCells(values []float64) []string {
	cells := []string{fmt.Sprintf("%.3f", values[0])}
	for _, share := range values[1:] {
		cells = append(cells, fmt.Sprintf("%.2f%%", 100*share))
	}
	return cells
}
