package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/flow/dataset"
	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/internal/atomicfile"
)

type predictCommand struct {
	Frame1 string      `arg:"" help:"The first frame (PNG, JPEG, TIFF, BMP, WebP, GIF or PPM), or a folder of frames."`
	Frame2 string      `arg:"" optional:"" help:"The second frame, of the same size."`
	Out    string      `required:"" placeholder:"PATH" help:"Where the flow goes: a .flo or .pfm in pixels, or a .png in colour. For a folder of frames, a folder."`
	Format flow.Format `enum:",flo,pfm,png,kitti" default:"" placeholder:"NAME" help:"flo, pfm, png (colour) or kitti (16-bit PNG). The default follows --out, and is flo for a folder."`
	trained
}

// task is two frames, and the file for their flow.
type task struct{ frame1, frame2, out string }

func (c predictCommand) Run(ctx context.Context, to console) error {
	predictor := sync.OnceValues(c.predictor)
	go func() { _, _ = predictor() }() // It loads while the frames are decoded, and its error is returned later.
	plan := c.planPair
	if c.Frame2 == "" {
		plan = c.planFolder
	}
	tasks, format, err := plan()
	if err != nil {
		return err
	}
	for _, t := range tasks {
		if sameFile(t.out, t.frame1) || sameFile(t.out, t.frame2) || sameFile(t.out, c.Weights) {
			return fmt.Errorf("%s: the flow would overwrite a frame or the weights", t.out)
		}
		if err := checkOutput(t.out); err != nil {
			return err
		}
	}
	atomicfile.Clean(filepath.Dir(tasks[0].out))
	if c.Frame2 != "" {
		return tasks[0].run(ctx, predictor, format)
	}
	if err := os.MkdirAll(c.Out, 0o777); err != nil {
		return err
	}
	bar := progressbar.NewOptions(len(tasks), progressbar.OptionSetWriter(to.progress), progressbar.OptionShowCount(), progressbar.OptionThrottle(time.Second/2))
	defer func() { _, _ = fmt.Fprintln(to.progress) }()
	for _, t := range tasks {
		if err := t.run(ctx, predictor, format); err != nil {
			return err
		}
		_ = bar.Add(1)
	}
	return nil
}

func (c predictCommand) planPair() ([]task, flow.Format, error) {
	named, err := flow.FormatOf(c.Out)
	if c.Format != "" && !strings.EqualFold(filepath.Ext(c.Out), c.Format.Extension()) {
		err = fmt.Errorf("%s: a file in the format %s ends in %s", c.Out, c.Format, c.Format.Extension())
	}
	return []task{{c.Frame1, c.Frame2, c.Out}}, cmp.Or(c.Format, named), err
}

func (c predictCommand) planFolder() (tasks []task, format flow.Format, err error) {
	if info, err := os.Stat(c.Frame1); err == nil && !info.IsDir() {
		return nil, "", fmt.Errorf("%s is not a folder, so it needs a second frame", c.Frame1)
	}
	if _, err := flow.FormatOf(c.Out); err == nil {
		return nil, "", fmt.Errorf("%s names one file: for a folder of frames, --out is a folder and --format the kind of file", c.Out)
	}
	pairs, err := dataset.Consecutive(c.Frame1)
	if err != nil {
		return nil, "", err
	}
	format = cmp.Or(c.Format, flow.Flo)
	for _, pair := range pairs {
		tasks = append(tasks, task{pair.Frame1, pair.Frame2, filepath.Join(c.Out, pair.Name+format.Extension())})
	}
	return tasks, format, nil
}

func (t task) run(ctx context.Context, predictor func() (*models.Predictor, error), format flow.Format) error {
	a, b, err := flow.ReadFrames(t.frame1, t.frame2)
	if err != nil {
		return err
	}
	p, err := predictor()
	if err != nil {
		return err
	}
	field, err := p.Predict(ctx, a, b)
	if err != nil {
		return fmt.Errorf("%s: %w", t.frame1, err)
	}
	return format.Write(t.out, field)
}
