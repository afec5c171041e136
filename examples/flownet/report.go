package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/eddy/eddy/examples/flownet/internal/output"
	"github.com/eddy/eddy/examples/flownet/report"
	"github.com/eddy/eddy/internal/atomicfile"
	"github.com/eddy/eddy/train"
)

const (
	reportName    = "report.html"
	sheetName     = "flow.png"
	picturedPairs = 6
	sheetPairs    = 3
	validationEPE = train.ValidationPrefix + "epe"
	historyRows   = 50
)

type reportCommand struct {
	Dir string `arg:"" help:"The run's folder, where report.html and flow.png go."`
}

func (c reportCommand) Run(ctx context.Context, to console) (err error) {
	s := &training{folder: train.Folder{Dir: c.Dir}}
	if err := s.folder.Settings(&s.settings); err != nil {
		return err
	}
	if s.runData, err = s.findData(); err != nil {
		return err
	}
	if s.predictor, err = s.configure(hardware{}.load(filepath.Join(c.Dir, train.WeightsFile))); err != nil {
		return err
	}
	return s.writeReport(ctx, to)
}

func (s *training) writeReport(ctx context.Context, to console) error {
	records, err := s.folder.Records()
	if err != nil {
		return err
	}
	scored := slices.DeleteFunc(slices.Clone(records), func(r train.Record) bool { _, ok := r[validationEPE]; return !ok })
	if len(scored) == 0 {
		return fmt.Errorf("the run in %s has not been validated yet", s.folder.Dir)
	}
	settings, err := s.table()
	if err != nil {
		return err
	}
	page := report.Page{Title: s.folder.Dir, Summary: s.summary(records, scored), Charts: charts(records), Tables: []report.Table{history(scored), settings}}
	if page.Pairs, err = drawPredictions(ctx, s.predictor, evenlySpaced(s.validation, picturedPairs)); err != nil {
		return err
	}
	in := func(name string) string { return filepath.Join(s.folder.Dir, name) }
	atomicfile.Clean(s.folder.Dir)
	if err := checkOutput(in(reportName)); err != nil {
		return err
	}
	if err := page.Write(in(reportName)); err != nil {
		return err
	}
	if err := writeSheet(in(sheetName), page.Pairs[:min(len(page.Pairs), sheetPairs)], to); err != nil {
		return err
	}
	_, err = fmt.Fprintf(to.out, "%s\nweights  %s\nreport   %s\n", page.Summary, in(train.WeightsFile), in(reportName))
	return err
}

// writeSheet leaves another program's image in place and says so. That is no reason to fail a run that has finished.
func writeSheet(path string, pairs []report.Pair, to console) error {
	err := output.CheckReplaceable(path)
	if errors.Is(err, output.ErrForeignImage) {
		_, err = fmt.Fprintln(to.progress, err)
		return err
	}
	if err != nil {
		return err
	}
	return report.WriteSheet(path, pairs)
}

// removeReport deletes what a replaced run's report left in its folder.
func removeReport(dir string) {
	for _, name := range []string{reportName, sheetName} {
		if path := filepath.Join(dir, name); output.CheckReplaceable(path) == nil {
			_ = os.Remove(path) // An unfinished run has none.
		}
	}
}

func (s *training) summary(records, scored []train.Record) string {
	last, latest := records[len(records)-1], scored[len(scored)-1]
	best := slices.MinFunc(scored, func(a, b train.Record) int { return cmp.Compare(a[validationEPE], b[validationEPE]) })
	return fmt.Sprintf("%d of %d steps of %s in %v. Validation error %.3f pixels at step %d; the best is %.3f, at step %d.",
		last.Step(), s.Steps, s.Model, time.Duration(last["seconds"])*time.Second, latest[validationEPE], latest.Step(), best[validationEPE], best.Step())
}

func charts(records []train.Record) []report.Chart {
	curve := func(name, key string, unit float64) report.Curve {
		c := report.Curve{Name: name}
		for _, r := range records {
			if value, ok := r[key]; ok {
				c.Steps = append(c.Steps, r["step"])
				c.Values = append(c.Values, value*unit)
			}
		}
		return c
	}
	var outliers []report.Curve
	for i := 1; i < len(metricNames); i++ {
		outliers = append(outliers, curve(metricHeadings[i], train.ValidationPrefix+metricNames[i], 100))
	}
	return []report.Chart{
		{Title: "Training loss", Curves: []report.Curve{curve("", "loss", 1)}},
		{Title: "Validation end-point error, in pixels", Curves: []report.Curve{curve("", validationEPE, 1)}},
		{Title: "Learning rate", Curves: []report.Curve{curve("", "rate", 1)}},
		{Title: "Validation outliers, in % of pixels", Curves: outliers},
	}
}

func history(scored []train.Record) report.Table {
	table := report.Table{Title: "Latest validations", Headings: append([]string{"Step"}, metricHeadings...)}
	for _, r := range scored[max(len(scored)-historyRows, 0):] {
		var values []float64
		for _, name := range metricNames {
			values = append(values, r[train.ValidationPrefix+name])
		}
		table.Rows = append(table.Rows, append([]string{strconv.Itoa(r.Step())}, metricCells(values)...))
	}
	return table
}

// table lists the flags that have a value.
func (s settings) table() (report.Table, error) {
	table := report.Table{Title: "Settings", Headings: []string{"Flag", "Value"}}
	values, err := s.byFlag()
	delete(values, "fingerprint")
	delete(values, "stored-mean")
	for _, flag := range slices.Sorted(maps.Keys(values)) {
		text := string(values[flag])
		_ = json.Unmarshal(values[flag], &text) // This unquotes a string, and leaves any other value as it is.
		if text != "" && (text != "0" || flag == "seed") {
			table.Rows = append(table.Rows, []string{"--" + flag, text})
		}
	}
	return table, err
}
