package cpu

import (
	"math"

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
		first, second := linearWeights(order, slope*a.Scale).at(position - cell)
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
	polynomials := &ir.CubicWeights[min(order, len(ir.CubicWeights)-1)]
	for i := range polynomials {
		c := &polynomials[i]
		taps.weights[i] = factor * (((c[3]*fraction+c[2])*fraction+c[1])*fraction + c[0])
		taps.cells[i] = int32(first + i)
	}
	if w := &taps.weights; first >= 0 && first+4 <= a.Length && w[0]*w[1]*w[2]*w[3] != 0 {
		taps.count = 4
		return
	}
	for i, weight := range taps.weights {
		taps.add(a.padCell(first+i), a.Length, weight)
	}
}

// padCell is [sampleAxis.pad] for a whole pixel.
func (a *sampleAxis) padCell(cell int) int {
	// A reflection is about the edge pixels' centres, or about their outer edges.
	isReflected, gap := a.padding == ir.OutsideReflection, int(-2*a.Low)
	if mirrored := min(max(cell, -gap-cell), 2*(a.Length-1)+gap-cell); isReflected && uint(mirrored) < uint(a.Length) {
		return mirrored
	}
	padded, _ := a.pad(float64(cell))
	return int(padded)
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
type weightLine struct{ first, second, slope float64 }

// linearWeights is linear interpolation, differentiated order times by a variable that moves the position at that speed.
func linearWeights(order int, speed float64) weightLine {
	switch order {
	case 0:
		return weightLine{first: 1, slope: 1}
	case 1:
		return weightLine{first: -speed, second: speed}
	}
	return weightLine{}
}

func (l weightLine) at(fraction float64) (first, second float64) {
	return l.first - l.slope*fraction, l.second + l.slope*fraction
}
