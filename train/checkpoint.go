package train

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// A checkpoint's metadata holds a position, as JSON, under positionKey.
const positionKey, positionFormat = "eddy.train", 1

// position is what a run needs besides its tensors. It has no times, so equal runs write equal checkpoints.
type position struct {
	Format   int             `json:"format"`
	Settings json.RawMessage `json:"settings"`
	Saved    bool            `json:"saved"` // the run has a checkpoint
	Step     int             `json:"step"`
	Samples  int             `json:"samples"`  // the index of the next one
	Recorded int             `json:"recorded"` // the step of the log's last record, or -1
	Pending  pending         `json:"pending"`
	Best     *float64        `json:"best"` // the best validation score so far
}

// pending holds sums over the steps since the log's last record.
type pending struct {
	Steps int     `json:"steps"`
	Loss  float64 `json:"loss"`
	Norm  float64 `json:"gradient_norm"`
	Rate  float64 `json:"rate"` // the latest, not a sum
}

// saving is the latest checkpoint's step, and when the next is due by the clock.
type saving struct {
	step int
	next time.Time
}

// By default checkpoints are at least saveInterval apart, and a run trains many times as long as it saves.
const (
	saveInterval      = 10 * time.Second
	trainingPerSaving = 100
)

func (s saving) isDue(step, every int) bool {
	return step > s.step && (isMultiple(step, every) || every == 0 && time.Now().After(s.next))
}

// save writes the weights, the best checkpoint if this is it, and finally the checkpoint to resume
// from. So a run that is killed on the way resumes from an earlier step, and writes them all again.
func (l *loop) save(best bool) error {
	start := time.Now()
	p := l.position
	if err := l.checkHealth(); err != nil {
		return err
	}
	p.Saved = true
	text, err := json.Marshal(p)
	metadata := map[string]string{positionKey: string(text)}
	if err = cmp.Or(err, l.log.sync()); err == nil {
		err = l.withAverage(func() error {
			if best {
				if err := l.graph.Save(l.folder.path(BestFile), metadata); err != nil {
					return err
				}
			}
			return l.graph.SaveWeights(l.folder.path(WeightsFile), nil)
		})
	}
	if err == nil {
		err = l.graph.Save(l.folder.path(LastFile), metadata)
	}
	if err != nil {
		return fmt.Errorf("saving step %d: %w", p.Step, err)
	}
	l.position = p
	l.saved = saving{step: p.Step, next: time.Now().Add(max(saveInterval, trainingPerSaving*time.Since(start)))}
	return nil
}

// checkHealth checks that the values and the loss are finite after the latest step. The loss that the step gave is from before its update.
func (l *loop) checkHealth() error {
	err := l.checkValues()
	if err == nil && l.fed != nil {
		err = l.checkLoss()
	}
	if err != nil {
		return fmt.Errorf("after step %d: %w", l.Step(), err)
	}
	return nil
}

func (l *loop) checkValues() error {
	leaves, err := l.graph.Exprs(l.graph.Leaves(graph.Parameter, graph.State, graph.OptimiserState)...)
	for i := 0; i < len(leaves) && err == nil; i++ {
		var value ir.Tensor
		if value, _, err = leaves[i].Value(); err == nil && !value.IsFinite() {
			err = fmt.Errorf("%q: %w", leaves[i].Name, exec.ErrNotFinite)
		}
	}
	return err
}

func (l *loop) checkLoss() error {
	evaluating := maps.Clone(l.fed) // in that mode a run changes no state
	evaluating[l.graph.Training()] = gorgonia.NewI32(0)
	results, err := l.machine.Run(context.Background(), evaluating, l.Loss)
	if err != nil {
		return err
	}
	return checkFinite("the loss", scalarOf(results[0]))
}

func scalarOf(v gorgonia.Value) float64 {
	t, _, _ := values.Read(v) // a machine's result is always readable
	return t.Values()[0]
}
