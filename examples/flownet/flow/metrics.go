package flow

import (
	"errors"
	"fmt"
	"math"
)

// Metrics says how far a prediction is from the truth, over the pixels whose truth is known. Lower is better.
type Metrics struct {
	EPE    float64 `json:"epe"`      // the mean end-point error, in pixels
	Over1  float64 `json:"over_1px"` // the share of pixels, from 0 to 1, whose error exceeds 1 pixel
	Over3  float64 `json:"over_3px"`
	Over5  float64 `json:"over_5px"`
	FlAll  float64 `json:"fl_all"` // the share whose error exceeds both 3 pixels and 5% of the true length
	Pixels int     `json:"pixels"` // how many are known
}

// Score compares a prediction with the truth. It fails if the sizes differ, if no pixel's
// truth is known, or if the prediction is not finite or is unknown at such a pixel.
func Score(predicted, truth Field) (Metrics, error) {
	if predicted.Width != truth.Width || predicted.Height != truth.Height {
		return Metrics{}, fmt.Errorf("the prediction is %dx%d but the true flow is %dx%d",
			predicted.Width, predicted.Height, truth.Width, truth.Height)
	}
	var sum Metrics
	for i := range truth.Width * truth.Height {
		trueU, trueV, known := truth.At(i)
		if !known {
			continue
		}
		u, v, known := predicted.At(i)
		if !known {
			return Metrics{}, fmt.Errorf("the prediction at x=%d, y=%d is not a finite motion: (%g, %g)", i%truth.Width, i/truth.Width, u, v)
		}
		distance := length(u-trueU, v-trueV)
		sum.EPE += distance
		sum.Over1 += oneIf(distance > 1)
		sum.Over3 += oneIf(distance > 3)
		sum.Over5 += oneIf(distance > 5)
		sum.FlAll += oneIf(distance > 3 && distance > length(trueU, trueV)/20)
		sum.Pixels++
	}
	if sum.Pixels == 0 {
		return Metrics{}, errors.New("the true flow has no known pixel")
	}
	return sum.divided(sum.Pixels), nil
}

// EndPointError is the EPE of [Score].
func EndPointError(predicted, truth Field) (float64, error) {
	m, err := Score(predicted, truth)
	return m.EPE, err
}

// Overall combines the metrics of one or more pairs as KITTI's results are usually given:
// the EPE is the mean of theirs, and the shares are of all their pixels together.
func Overall(pairs []Metrics) Metrics {
	var sum Metrics
	for _, m := range pairs {
		pixels := float64(m.Pixels)
		sum.EPE += m.EPE
		sum.Over1 += m.Over1 * pixels
		sum.Over3 += m.Over3 * pixels
		sum.Over5 += m.Over5 * pixels
		sum.FlAll += m.FlAll * pixels
		sum.Pixels += m.Pixels
	}
	return sum.divided(len(pairs))
}

// divided turns a sum of that many errors into their mean, and counts of pixels into shares.
func (m Metrics) divided(errors int) Metrics {
	pixels := float64(m.Pixels)
	return Metrics{m.EPE / float64(errors), m.Over1 / pixels, m.Over3 / pixels, m.Over5 / pixels, m.FlAll / pixels, m.Pixels}
}

// length is math.Hypot without its care for overflow, which known motions are far from.
func length(u, v float64) float64 { return math.Sqrt(u*u + v*v) }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
