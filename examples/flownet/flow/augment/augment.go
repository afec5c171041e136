// Package augment makes varied training examples of one size out of a data set's.
// The flow is carried through every change of geometry, and unknown truth stays unknown.
package augment

import (
	"math"
	"math/rand/v2"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/flow/dataset"
)

const (
	minZoom, maxZoom     = 0.8, 1.6
	maxStretch           = 1.1
	maxRotation          = 0.17 // in radians, as is maxExtraRotation
	horizontalFlipChance = 0.5
	verticalFlipChance   = 0.1

	// The second frame is seen a little differently from the first, which adds motion.
	maxExtraZoom     = 1.02
	maxExtraRotation = 0.02
	maxExtraShift    = 2

	attempts = 10 // to find a view with some known truth, where it is sparse
)

// Crop cuts a random window out of an example. Where the example is too small, the frames' edges are repeated and the truth is unknown.
func Crop(e dataset.Example, width, height int, r *rand.Rand) dataset.Example {
	return sample(e, width, height, func() (first, second affine) {
		// The slack is negative where the window is larger than the frame.
		corner := func(slack int) float64 { return float64(min(slack, 0) + r.IntN(max(slack, -slack)+1)) }
		window := shift(corner(e.Truth.Width-width), corner(e.Truth.Height-height))
		return window, window
	})
}

// Random takes a zoomed, stretched, turned and perhaps mirrored window of an example, and changes its colours.
func Random(e dataset.Example, width, height int, r *rand.Rand) dataset.Example {
	e = sample(e, width, height, func() (first, second affine) {
		zoom := minZoom * math.Pow(maxZoom/minZoom, r.Float64())
		stretch := randomFactor(r, maxStretch)
		shape := scale(sign(r, horizontalFlipChance)*stretch/zoom, sign(r, verticalFlipChance)/stretch/zoom).then(rotation(symmetric(r, maxRotation)))
		// The window's centre goes wherever its corners stay in the frame, or else to the frame's centre.
		halfWidth, halfHeight := float64(width-1)/2, float64(height-1)/2
		place := func(size int, reach float64) float64 {
			return float64(size-1)/2 + symmetric(r, max(float64(size-1)/2-reach, 0))
		}
		shape = shape.then(shift(
			place(e.Truth.Width, math.Abs(shape.xx)*halfWidth+math.Abs(shape.xy)*halfHeight),
			place(e.Truth.Height, math.Abs(shape.yx)*halfWidth+math.Abs(shape.yy)*halfHeight)))
		extraZoom := randomFactor(r, maxExtraZoom)
		extra := scale(extraZoom, extraZoom).then(rotation(symmetric(r, maxExtraRotation))).then(shift(symmetric(r, maxExtraShift), symmetric(r, maxExtraShift)))
		centred := shift(-halfWidth, -halfHeight)
		return centred.then(shape), centred.then(extra).then(shape)
	})
	recolour(r, e.Frame1, e.Frame2)
	return e
}

// sample resamples e through two random views, which map a pixel of the result to a point in each
// frame. It draws new views if the result has no known truth.
func sample(e dataset.Example, width, height int, draw func() (first, second affine)) dataset.Example {
	var first, second affine
	var truth flow.Field
	for attempt, known := 0, false; attempt < attempts && !known; attempt++ {
		first, second = draw()
		truth, known = resampleField(e.Truth, width, height, first, second)
	}
	return dataset.Example{Frame1: resampleFrame(e.Frame1, width, height, first), Frame2: resampleFrame(e.Frame2, width, height, second), Truth: truth}
}

// symmetric draws a value evenly between -limit and limit.
func symmetric(r *rand.Rand, limit float64) float64 { return (2*r.Float64() - 1) * limit }

// randomFactor draws a value between 1/limit and limit, evenly on a log scale.
func randomFactor(r *rand.Rand, limit float64) float64 { return math.Pow(limit, symmetric(r, 1)) }

func sign(r *rand.Rand, negative float64) float64 {
	if r.Float64() < negative {
		return -1
	}
	return 1
}
