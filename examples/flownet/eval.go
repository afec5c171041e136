package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/flow/dataset"
	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/examples/flownet/report"
	"github.com/eddy/eddy/internal/atomicfile"
)

type evalCommand struct {
	Data   string `required:"" placeholder:"PATH" help:"A FlyingChairs, Sintel, KITTI or Middlebury folder, or a file list."`
	Split  string `default:"all" enum:"all,training,validation" help:"The pairs to score: ${enum}."`
	JSON   bool   `help:"Print one object: the overall metrics, the number of pairs, and each pair's metrics."`
	Report string `placeholder:"FILE" help:"Also write an .html page, with pictures of the worst pairs."`
	trained
}

type scoredPair struct {
	Name string `json:"name"`
	flow.Metrics
	pair testPair
}

type evaluation struct {
	flow.Metrics
	Pairs int          `json:"pairs"`
	Each  []scoredPair `json:"each"`
}

func (c evalCommand) Run(ctx context.Context, to console) error {
	if c.Report != "" {
		if !strings.EqualFold(filepath.Ext(c.Report), ".html") {
			return fmt.Errorf("%s: a report's name ends in .html", c.Report)
		}
		if err := checkOutput(c.Report); err != nil {
			return err
		}
		atomicfile.Clean(filepath.Dir(c.Report))
	}
	pairs, err := c.pairs()
	if err != nil {
		return err
	}
	predictor, err := c.predictor()
	if err != nil {
		return err
	}
	table := to.out
	if c.JSON {
		table = io.Discard
	}
	result, err := evaluate(ctx, predictor, testPairsOf(pairs), table)
	if err == nil && c.JSON {
		err = json.NewEncoder(to.out).Encode(result)
	}
	if err != nil || c.Report == "" {
		return err
	}
	return c.writeReport(ctx, predictor, result)
}

func (c evalCommand) pairs() ([]dataset.Pair, error) {
	all, err := dataset.Find(c.Data)
	if err != nil {
		return nil, err
	}
	training, validation := dataset.Split(all)
	pairs := map[string][]dataset.Pair{"all": all, "training": training, "validation": validation}[c.Split]
	if len(pairs) == 0 {
		return nil, fmt.Errorf("%s has no pairs for %s", c.Data, c.Split)
	}
	return pairs, nil
}

// evaluate prints each pair's row as it is scored.
func evaluate(ctx context.Context, p *models.Predictor, testPairs []testPair, table io.Writer) (e evaluation, err error) {
	printRow := func(cells []string, name string) error {
		_, err := fmt.Fprintf(table, "%8s %8s %8s %8s %8s  %s\n", cells[0], cells[1], cells[2], cells[3], cells[4], name)
		return err
	}
	var all []flow.Metrics
	for i, pair := range testPairs {
		result, err := pair.score(ctx, p)
		if err == nil && i == 0 {
			err = printRow(metricHeadings, "pair")
		}
		if err == nil {
			err = printRow(metricCells(metricValues(result.Metrics)), pair.name)
		}
		if err != nil {
			return e, err
		}
		all = append(all, result.Metrics)
		e.Each = append(e.Each, scoredPair{pair.name, result.Metrics, pair})
	}
	e.Metrics = flow.Overall(all)
	e.Pairs = len(all)
	return e, printRow(metricCells(metricValues(e.Metrics)), fmt.Sprintf("overall (%d)", e.Pairs))
}

func (c evalCommand) writeReport(ctx context.Context, p *models.Predictor, e evaluation) (err error) {
	table := report.Table{Title: "Scores, worst first", Headings: append([]string{"Pair"}, metricHeadings...)}
	addRow := func(name string, m flow.Metrics) {
		table.Rows = append(table.Rows, append([]string{name}, metricCells(metricValues(m))...))
	}
	addRow("overall", e.Metrics)
	var worst []testPair
	worstFirst := func(a, b scoredPair) int { return cmp.Compare(b.EPE, a.EPE) }
	for _, scored := range slices.SortedStableFunc(slices.Values(e.Each), worstFirst) {
		addRow(scored.Name, scored.Metrics)
		worst = append(worst, scored.pair)
	}
	page := report.Page{
		Title: c.Data, Tables: []report.Table{table},
		Summary: fmt.Sprintf("Model %s, weights %s: end-point error %.3f pixels and Fl-all %.2f%%. The worst pairs are shown.", p.Model.Name, c.Weights, e.EPE, 100*e.FlAll),
	}
	if page.Pairs, err = drawPredictions(ctx, p, worst[:min(len(worst), picturedPairs)]); err != nil {
		return err
	}
	return page.Write(c.Report)
}
