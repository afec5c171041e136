package flow

import (
	"errors"
	"fmt"
	"math"
)

// unknownBeyond is the magnitude above which a component marks its pixel as unknown.
const unknownBeyond = 1e9

// Field is the motion of every pixel from one frame to the next.
type Field struct {
	Width, Height int
	// UV holds the u and v planes (2×Height×Width), in pixels. A pixel is unknown if either
	// component is NaN or beyond ±1e9.
	UV []float32
}

// at returns the motion of the i-th pixel in row order.
func (f Field) at(i int) (u, v float64, known bool) {
	u, v = float64(f.UV[i]), float64(f.UV[f.Width*f.Height+i])
	return u, v, math.Abs(u) <= unknownBeyond && math.Abs(v) <= unknownBeyond
}

// MaxLength returns the length of the longest known vector, or 0 if none is known.
func (f Field) MaxLength() float32 {
	longest := 0.0
	for i := range f.Width * f.Height {
		if u, v, known := f.at(i); known {
			longest = max(longest, math.Hypot(u, v))
		}
	}
	return float32(longest)
}

// EndPointError returns the mean distance between the predicted and true vectors, over the pixels
// whose truth is known. It fails if the sizes differ, if there is no such pixel, or if the
// prediction is not finite or is unknown at one.
func EndPointError(predicted, truth Field) (float64, error) {
	if predicted.Width != truth.Width || predicted.Height != truth.Height {
		return 0, fmt.Errorf("the prediction is %dx%d but the true flow is %dx%d",
			predicted.Width, predicted.Height, truth.Width, truth.Height)
	}
	sum, count := 0.0, 0
	for i := range truth.Width * truth.Height {
		trueU, trueV, known := truth.at(i)
		if !known {
			continue
		}
		u, v, known := predicted.at(i)
		if !known {
			return 0, fmt.Errorf("the prediction at x=%d, y=%d is not a finite motion: (%g, %g)",
				i%truth.Width, i/truth.Width, u, v)
		}
		sum += math.Hypot(u-trueU, v-trueV)
		count++
	}
	if count == 0 {
		return 0, errors.New("the true flow has no known pixel")
	}
	return sum / float64(count), nil
}
