package main

import (
	"context"
	"fmt"
	"os"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/models"
)

type predictCommand struct {
	Weights string `required:"" placeholder:"FILE" help:"The weights that train wrote."`
	Frame1  string `arg:"" help:"The first frame: PNG, JPEG or PPM."`
	Frame2  string `arg:"" help:"The second frame, of the same size."`
	Out     string `required:"" placeholder:"FILE" help:"Where the flow goes: a .flo in pixels, or a .png in colour."`
}

func (c predictCommand) Run(ctx context.Context) error {
	if _, err := flow.FormatOf(c.Out); err != nil {
		return err
	}
	for _, input := range []string{c.Frame1, c.Frame2} {
		if sameFile(c.Out, input) {
			return fmt.Errorf("%s: the flow would overwrite a frame", c.Out)
		}
	}
	a, b, err := flow.ReadFrames(c.Frame1, c.Frame2)
	if err != nil {
		return err
	}
	predictor, err := models.Load(c.Weights)
	if err != nil {
		return err
	}
	field, err := predictor.Predict(ctx, a, b)
	if err != nil {
		return err
	}
	return flow.WriteField(c.Out, field)
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
