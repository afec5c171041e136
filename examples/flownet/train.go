package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/examples/flownet/synth"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

type trainCommand struct {
	Model string `default:"pyramid" enum:"pyramid,flownets,flownetc" help:"One of ${enum}."`
	Out   string `placeholder:"DIR" help:"A folder for model.safetensors and flow.png (default: a new one under runs/)."`
	Steps uint   `help:"The number of updates (default: the model's own)."`
	Seed  uint64 `default:"1" help:"Fixes the first weights and the pairs."`
	Force bool   `help:"Replace the weights that the folder holds."`
}

const weightsName, pictureName = "model.safetensors", "flow.png"

func (c trainCommand) Run(ctx context.Context, to console) error {
	model, err := models.Named(c.Model)
	if err != nil {
		return err
	}
	model.Steps = cmp.Or(int(min(c.Steps, math.MaxInt32)), model.Steps)
	dir, err := c.folder()
	if err != nil {
		return err
	}
	predictor, err := model.NewPredictor(c.Seed)
	if err != nil {
		return err
	}
	exam, weights, picture := newValidation(predictor), filepath.Join(dir, weightsName), filepath.Join(dir, pictureName)
	stopped := train(ctx, model, predictor, synth.New(c.Seed), exam, to)
	if stopped != nil && ctx.Err() == nil {
		return stopped
	}
	// After Ctrl-C too: a cancelled step has changed nothing.
	if err := predictor.Graph.SaveWeights(weights, map[string]string{"model": model.Name}); err != nil {
		return err
	}
	if stopped != nil {
		return fmt.Errorf("stopped early; the weights so far are in %s", weights)
	}
	if err := exam.draw(ctx, picture); err != nil {
		return err
	}
	_, err = fmt.Fprintf(to.out, "validation error %.3f pixels\nwrote %s\nwrote %s (frame, predicted flow, true flow)\n", exam.latest, weights, picture)
	return err
}

// folder makes the run's folder, so that a bad one fails before the training and not after it.
func (c trainCommand) folder() (string, error) {
	dir := cmp.Or(c.Out, filepath.Join("runs", c.Model+time.Now().Format("-20060102-150405")))
	if _, err := os.Stat(filepath.Join(dir, weightsName)); err == nil && !c.Force {
		return "", fmt.Errorf("%s holds %s already: choose another --out, or add --force", dir, weightsName)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	probe, err := os.CreateTemp(dir, "")
	if err != nil {
		return "", err
	}
	return dir, errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func train(ctx context.Context, model models.Model, p *models.Predictor, pairs *synth.Generator, exam *validation, to console) error {
	truth := p.Graph.Input("truth", tensor.Float32, 1, 2, model.Side, model.Side)
	loss := p.Network.Loss(p.Frame1, p.Frame2, truth, p.Graph.Try(nodes.Shift(p.Graph.Try(nodes.Scale(p.Graph.Try(nodes.Slice(truth, 1, 0, 1)), 0)), 1)))
	options := model.Optimiser
	options.Schedule = model.Schedule(model.Steps)
	optimiser, err := optim.Minimise(loss, options)
	if err != nil {
		return err
	}
	machine, err := exec.New(p.Graph)
	if err != nil {
		return err
	}
	bar := progressbar.NewOptions(model.Steps, progressbar.OptionSetWriter(to.progress), progressbar.OptionSetWidth(15),
		progressbar.OptionShowIts(), progressbar.OptionSetItsString("steps"), progressbar.OptionThrottle(time.Second/2))
	defer func() { _, _ = fmt.Fprintln(to.progress) }()
	results, batch, smoothed := exec.Into{loss: nil, optimiser.Step: nil}, newBatch(model.Batch, model.Side), 0.0
	for step := range model.Steps {
		batch.fill(pairs, step)
		if err := machine.RunInto(ctx, exec.Feed{p.Frame1: batch.frame1, p.Frame2: batch.frame2, truth: batch.truth}, results); err != nil {
			return err
		}
		value := float64(results[loss].ScalarValue().(float32))
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Errorf("the loss is %v at step %d", value, step+1)
		}
		smoothed += (value - smoothed) / float64(min(step+1, 50))
		if step%validationPeriod == 0 || step == model.Steps-1 {
			if err := exam.score(ctx); err != nil {
				return err
			}
		}
		bar.Describe(fmt.Sprintf("loss %.3f  validation %.3f px", smoothed, exam.latest))
		if err := bar.Add(1); err != nil {
			return err
		}
	}
	return nil
}
