package op

import (
	"math"

	"github.com/eddy/eddy/ir"
)

// Centred reports whether a smooth method treats pixels as centred in their cells.
func (o Interpolate) Centred() bool {
	return !o.AlignCorners && (o.Method == Bicubic || o.AlignMode == 0)
}

// ratio is the distance in the input between two outputs. scale is 0 unless it decided the size.
func (o Interpolate) ratio(in, out int, scale float64) float64 {
	switch {
	case o.AlignCorners && out == 1:
		return 0
	case o.AlignCorners:
		return float64(in-1) / float64(out-1)
	case o.ExactScale && scale != 0:
		return 1 / float64(float32(scale))
	}
	return float64(in) / float64(out)
}

// taps resizes one axis.
func (o Interpolate) taps(in, out int, scale float64) ir.Taps {
	if o.Method == Area || in == out {
		return means(in, adaptiveWindows(in, out), true)
	}
	ratio := o.ratio(in, out, scale)
	return ir.NewTaps(in, out, func(i int, tap func(int, float64)) {
		position := ratio * float64(i)
		if o.Centred() {
			position = float64(ratio*(float64(i)+0.5)) - 0.5
		}
		left := math.Floor(position)
		switch { // The nearest methods round to float32 at each step, so that they pick the same pixels as Paddle and PyTorch.
		case o.Method == Nearest && o.AlignCorners:
			tap(int(float64(float32(float32(ratio)*float32(i)))+0.5), 1)
		case o.Method == Nearest:
			tap(int(float32(float32(ratio)*float32(i))), 1)
		case o.Method == NearestExact:
			tap(int(float32(float32(ratio)*(float32(i)+0.5))), 1)
		case o.Antialias:
			o.stretchedTaps(in, position, max(ratio, 1), tap)
		case o.Method == Bilinear:
			tap(int(left), 1-(position-left))
			tap(int(left)+1, position-left)
		default:
			for at := left - 1; at <= left+2; at++ {
				tap(int(at), keys(position-at, -0.75))
			}
		}
	})
}

// stretchedTaps widens the filter, drops what falls outside, and rescales the rest to sum 1.
func (o Interpolate) stretchedTaps(in int, position, stretch float64, tap func(int, float64)) {
	weight := func(i int) float64 {
		distance := math.Abs(float64(i)-position) / stretch
		if o.Method == Bicubic {
			return keys(distance, -0.5)
		}
		return max(1-distance, 0)
	}
	lo, hi := max(int(position-2*stretch), 0), min(int(position+2*stretch)+1, in)
	total := 0.0
	for i := lo; i < hi; i++ {
		total += weight(i)
	}
	for i := lo; i < hi; i++ {
		tap(i, weight(i)/total)
	}
}

// keys is the cubic convolution kernel of Keys, with slope a at distance 1.
func keys(distance, a float64) float64 {
	switch d := math.Abs(distance); {
	case d <= 1:
		return 1 + d*d*(d*(a+2)-(a+3))
	case d < 2:
		return a * (d - 1) * (d - 2) * (d - 2)
	}
	return 0
}
