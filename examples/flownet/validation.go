package main

import (
	"bytes"
	"context"
	"image"
	"image/draw"
	"image/png"
	"math"

	"github.com/google/renameio/v2/maybe"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/examples/flownet/synth"
)

const (
	validationPeriod, validationPairs = 1000, 8
	validationWidth, validationHeight = 256, 192
	validationSeed                    = math.MaxUint64 // its textures are not those of any likely run
)

// validation is a fixed set of generated pairs that training never sees.
type validation struct {
	predictor *models.Predictor
	pairs     []example
	latest    float64 // the mean end-point error
}

type example struct {
	frame1, frame2 flow.Frame
	truth          flow.Field
}

func newValidation(p *models.Predictor) *validation {
	v, generator := &validation{predictor: p, pairs: make([]example, validationPairs)}, synth.New(validationSeed)
	for i := range v.pairs {
		e := &v.pairs[i]
		e.frame1, e.frame2, e.truth = generator.Pair(uint64(i), validationWidth, validationHeight)
	}
	return v
}

func (v *validation) score(ctx context.Context) error {
	v.latest = 0
	for _, e := range v.pairs {
		predicted, err := v.predictor.Predict(ctx, e.frame1, e.frame2)
		if err != nil {
			return err
		}
		epe, err := flow.EndPointError(predicted, e.truth)
		if err != nil {
			return err
		}
		v.latest += epe / validationPairs
	}
	return nil
}

// draw writes a row for each of the first pairs: a frame, the predicted flow and the true flow.
func (v *validation) draw(ctx context.Context, path string) error {
	const rows, gap = 3, 4
	cell := image.Pt(validationWidth+gap, validationHeight+gap)
	sheet := image.NewRGBA(image.Rect(0, 0, 3*cell.X-gap, rows*cell.Y-gap))
	draw.Draw(sheet, sheet.Bounds(), image.Black, image.Point{}, draw.Src)
	for row, e := range v.pairs[:rows] {
		predicted, err := v.predictor.Predict(ctx, e.frame1, e.frame2)
		if err != nil {
			return err
		}
		longest := e.truth.MaxLength()
		for col, picture := range []image.Image{e.frame1.Image(), predicted.Picture(longest), e.truth.Picture(longest)} {
			draw.Draw(sheet, picture.Bounds().Add(image.Pt(col*cell.X, row*cell.Y)), picture, image.Point{}, draw.Src)
		}
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, sheet); err != nil {
		return err
	}
	return maybe.WriteFile(path, encoded.Bytes(), 0o644)
}
