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

// testPair is a pair with its true flow, which is read from files or generated when it is needed.
type testPair struct {
	name   string
	source string // what an error names
	read   func() (dataset.Example, error)
}

func testPairsOf(pairs []dataset.Pair) (testPairs []testPair) {
	for _, pair := range pairs {
		testPairs = append(testPairs, testPair{pair.Name, pair.Truth, pair.Read})
	}
	return testPairs
}

// generatedTestPairs returns the same pairs for every run. Their seed is one that no run is likely to train on.
func generatedTestPairs(count int) (testPairs []testPair) {
	const width, height = 256, 192
	const seed = math.MaxUint64
	generator := sync.OnceValue(func() *synth.Generator { return synth.New(seed) })
	for i := range count {
		name := fmt.Sprint("generated pair ", i+1)
		testPairs = append(testPairs, testPair{name, name, func() (e dataset.Example, _ error) {
			e.Frame1, e.Frame2, e.Truth = generator().Pair(uint64(i), width, height)
			return e, nil
		}})
	}
	return testPairs
}

// evenlySpaced picks at most count items, evenly spaced.
func evenlySpaced[T any](items []T, count int) (picked []T) {
	count = min(count, len(items))
	for i := range count {
		picked = append(picked, items[i*len(items)/count])
	}
	return picked
}

// prediction is a network's flow for a pair, with its scores.
type prediction struct {
	dataset.Example
	predicted flow.Field
	flow.Metrics
}

func (pair testPair) score(ctx context.Context, p *models.Predictor) (result prediction, err error) {
	if result.Example, err = pair.read(); err != nil {
		return result, err
	}
	result.predicted, err = p.Predict(ctx, result.Frame1, result.Frame2)
	if err == nil {
		result.Metrics, err = flow.Score(result.predicted, result.Truth)
	}
	if err != nil {
		return result, fmt.Errorf("%s: %w", pair.source, err)
	}
	return result, nil
}

func drawPredictions(ctx context.Context, p *models.Predictor, testPairs []testPair) (pictures []report.Pair, err error) {
	for _, pair := range testPairs {
		result, err := pair.score(ctx, p)
		if err != nil {
			return nil, err
		}
		drawn := report.Draw(pair.name, result.Example, result.predicted)
		drawn.Note += fmt.Sprintf("; EPE %.3f", result.EPE)
		pictures = append(pictures, drawn)
	}
	return pictures, nil
}

// These are the metrics' names in logs and in tables, in the order of metricValues.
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
