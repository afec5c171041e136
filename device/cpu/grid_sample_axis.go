package cpu

import (
	"math"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/ir"
)

// sampleAxis finds the pixels that a sample reads along one axis of an image, and their weights.
type sampleAxis struct {
	ir.SampleAxis
	mode    ir.SampleMode
	padding ir.SamplePadding
}

// axisTaps is the pixels that one sample reads along one axis.
type axisTaps struct {
	count   int
	cells   [4]int32
	weights [4]float64
}

// add appends a tap, unless it lies outside an axis of that length or has no weight.
// A pixel that is not finite then reaches only the samples that depend on it.
func (t *axisTaps) add(cell, length int, weight float64) {
	if uint(cell) < uint(length) && weight != 0 {
		t.cells[t.count] = int32(cell)
		t.weights[t.count] = weight
		t.count++
	}
}

// isUndefined reports whether the sample at a position is NaN whatever the image holds.
func (a *sampleAxis) isUndefined(position float64) bool {
	return math.IsNaN(position) || a.padding == ir.OutsideReflection && math.IsInf(position, 0)
}

// fill finds the taps at a position, with weights that are differentiated order times by the grid's coordinate.
func (a *sampleAxis) fill(taps *axisTaps, position float64, order int) {
	if a.mode == ir.SampleBicubic {
		a.fillCubic(taps, position, order)
		return
	}
	position, slope := a.pad(position)
	switch {
	case position < -1 || position >= float64(a.Length):
	case a.mode == ir.SampleNearest && order == 0:
		taps.add(int(math.RoundToEven(position)), a.Length, 1)
	case a.mode == ir.SampleBilinear:
		cell := math.Floor(position)
		first, second := linearWeights[float64](order, slope*a.Scale).at(position - cell)
		taps.add(int(cell), a.Length, first)
		taps.add(int(cell)+1, a.Length, second)
	}
}

func (a *sampleAxis) fillCubic(taps *axisTaps, position float64, order int) {
	switch {
	case a.padding == ir.OutsideZeros && (position < -2 || position >= float64(a.Length+1)):
		return
	case a.padding == ir.OutsideBorder && (position < -1 || position >= float64(a.Length)): // All four taps read the pixel at the edge.
		if order == 0 {
			edge, _ := a.pad(position)
			taps.add(int(edge), a.Length, 1)
		}
		return
	case math.Abs(position) > ir.MaxLength: // A whole number of reflections changes nothing, and the rest fits in an integer.
		position = math.Mod(position, max(2*a.Span, 1))
	}
	cell := math.Floor(position)
	fraction, first, factor := position-cell, int(cell)-1, 1.0
	for range order {
		factor *= a.Scale
	}
	polynomials, furthest := &ir.CubicWeights[min(order, len(ir.CubicWeights)-1)], uint(0)
	for i := range polynomials {
		c, place := &polynomials[i], a.padNearby(first+i)
		taps.weights[i] = factor * (((c[3]*fraction+c[2])*fraction+c[1])*fraction + c[0])
		taps.cells[i] = int32(place)
		furthest = max(furthest, uint(place))
	}
	if w := &taps.weights; furthest < uint(a.Length) && w[0]*w[1]*w[2]*w[3] != 0 {
		taps.count = 4
		return
	}
	for i, weight := range taps.weights {
		place, _ := a.pad(float64(first + i))
		taps.add(int(place), a.Length, weight)
	}
}

// padNearby is a fast [sampleAxis.pad] for a whole pixel. It leaves outside a pixel that needs several reflections.
func (a *sampleAxis) padNearby(cell int) int {
	switch a.padding {
	case ir.OutsideBorder:
		return min(max(cell, 0), a.Length-1)
	case ir.OutsideReflection:
		gap := int(-2 * a.Low) // It is 0 for a reflection about the edge pixels' centres, and 1 about their outer edges.
		cell = max(cell, -gap-cell)
		return min(cell, 2*(a.Length-1)+gap-cell)
	}
	return cell
}

// pad moves a position into the image as the padding says, and also returns the derivative of that move.
func (a *sampleAxis) pad(position float64) (padded, slope float64) {
	slope = 1
	if a.padding == ir.OutsideZeros {
		return position, slope
	}
	if a.padding == ir.OutsideReflection && a.Span > 0 {
		distance, period := math.Abs(position-a.Low), 2*a.Span
		slope = math.Copysign(1, position-a.Low)
		if distance >= period {
			distance = math.Mod(distance, period)
		}
		if distance >= a.Span {
			distance = period - distance
			slope = -slope
		}
		position = a.Low + distance
	}
	last := float64(a.Length - 1)
	if position <= 0 || position >= last {
		return min(max(position, 0), last), 0
	}
	return position, slope
}

// weightLine gives the weights of two cells as first - slope*fraction and second + slope*fraction.
type weightLine[T simd.Float] struct{ first, second, slope T }

// linearWeights is linear interpolation, differentiated order times by a variable that moves the position at that speed.
func linearWeights[T simd.Float](order int, speed float64) weightLine[T] {
	switch order {
	case 0:
		return weightLine[T]{first: 1, slope: 1}
	case 1:
		return weightLine[T]{first: T(-speed), second: T(speed)}
	}
	return weightLine[T]{}
}

func (l weightLine[T]) at(fraction T) (first, second T) {
	return l.first - l.slope*fraction, l.second + l.slope*fraction
}
