package main

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/flow/dataset"
	"github.com/eddy/eddy/examples/flownet/models"
)

type evalCommand struct {
	Weights string `required:"" placeholder:"FILE" help:"The weights that train wrote."`
	Data    string `required:"" placeholder:"DIR" help:"The data set's folder."`
	JSON    bool   `help:"Print one object, with epe and pairs."`
}

func (c evalCommand) Run(ctx context.Context, to console) error {
	pairs, err := dataset.Find(c.Data)
	if err != nil {
		return err
	}
	predictor, err := models.Load(c.Weights)
	if err != nil {
		return err
	}
	mean := 0.0
	for _, pair := range pairs {
		epe, err := score(ctx, predictor, pair)
		if err == nil && !c.JSON {
			_, err = fmt.Fprintf(to.out, "%8.3f  %s\n", epe, pair.Name)
		}
		if err != nil {
			return err
		}
		mean += epe / float64(len(pairs))
	}
	if c.JSON {
		return json.NewEncoder(to.out).Encode(map[string]any{"epe": mean, "pairs": len(pairs)})
	}
	_, err = fmt.Fprintf(to.out, "%8.3f  mean end-point error of %d pairs, in pixels\n", mean, len(pairs))
	return err
}

func score(ctx context.Context, predictor *models.Predictor, pair dataset.Pair) (float64, error) {
	e, err := pair.Read()
	if err != nil {
		return 0, err
	}
	predicted, err := predictor.Predict(ctx, e.Frame1, e.Frame2)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", pair.Frame1, err)
	}
	epe, err := flow.EndPointError(predicted, e.Truth)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", pair.Truth, err)
	}
	return epe, nil
}
