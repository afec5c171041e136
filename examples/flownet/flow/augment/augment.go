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
	minZoom, maxZoom = 0.8, 1.6
	maxStretch       = 1.1
	maxTurn          = 0.17 // in radians, as is maxExtraTurn
	flipAcross       = 0.5  // a probability, as is flipDown
	flipDown         = 0.1

	// The second frame is seen a little differently from the first, which adds motion.
	maxExtraZoom, maxExtraTurn, maxExtraShift = 1.02, 0.02, 2

	attempts = 10 // to find a view with some known truth, where it is sparse
)

// Crop cuts a random window out of an example. Where the example is too small, the frames' edges are repeated and the truth is unknown.
func Crop(e dataset.Example, width, height int, r *rand.Rand) dataset.Example {
	return sample(e, width, height, func() (first, second affine) {
		corner := func(room int) float64 { return float64(min(room, 0) + r.IntN(max(room, -room)+1)) }
		window := shift(corner(e.Truth.Width-width), corner(e.Truth.Height-height))
		return window, window
	})
}

// Random takes a zoomed, stretched, turned and perhaps mirrored window of an example, and changes its colours.
func Random(e dataset.Example, width, height int, r *rand.Rand) dataset.Example {
	e = sample(e, width, height, func() (first, second affine) {
		zoom, stretch := minZoom*math.Pow(maxZoom/minZoom, r.Float64()), factor(r, maxStretch)
		shape := scale(sign(r, flipAcross)*stretch/zoom, sign(r, flipDown)/stretch/zoom).then(turn(within(r, maxTurn)))
		// The window's centre goes wherever its corners stay in the frame, or else to the frame's centre.
		halfWidth, halfHeight := float64(width-1)/2, float64(height-1)/2
		place := func(size int, reach float64) float64 {
			return float64(size-1)/2 + within(r, max(float64(size-1)/2-reach, 0))
		}
		shape = shape.then(shift(
			place(e.Truth.Width, math.Abs(shape.xx)*halfWidth+math.Abs(shape.xy)*halfHeight),
			place(e.Truth.Height, math.Abs(shape.yx)*halfWidth+math.Abs(shape.yy)*halfHeight)))
		extraZoom := factor(r, maxExtraZoom)
		extra := scale(extraZoom, extraZoom).then(turn(within(r, maxExtraTurn))).then(shift(within(r, maxExtraShift), within(r, maxExtraShift)))
		centred := shift(-halfWidth, -halfHeight)
		return centred.then(shape), centred.then(extra).then(shape)
	})
	recolour(r, e.Frame1, e.Frame2)
	return e
}

// sample draws views, which take a pixel of the result to a point in each of e's frames.
func sample(e dataset.Example, width, height int, draw func() (first, second affine)) dataset.Example {
	var first, second affine
	var truth flow.Field
	for attempt, known := 0, false; attempt < attempts && !known; attempt++ {
		first, second = draw()
		truth, known = viewField(e.Truth, width, height, first, second)
	}
	return dataset.Example{Frame1: viewFrame(e.Frame1, width, height, first), Frame2: viewFrame(e.Frame2, width, height, second), Truth: truth}
}

// within is between -limit and limit.
func within(r *rand.Rand, limit float64) float64 { return (2*r.Float64() - 1) * limit }

// factor is between 1/limit and limit.
func factor(r *rand.Rand, limit float64) float64 { return math.Pow(limit, within(r, 1)) }

func sign(r *rand.Rand, negative float64) float64 {
	if r.Float64() < negative {
		return -1
	}
	return 1
}
