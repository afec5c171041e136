package op

import (
	"cmp"
	"fmt"
	"math"

	"github.com/eddy/eddy/ir"
)

// Filter is how a [Resize] weighs the elements near a position.
type Filter uint8

// The filters. The last four take one element, and are named for how they round the position.
const (
	LinearFilter Filter = iota
	CubicFilter
	RoundHalfDown
	RoundHalfUp
	RoundDown
	RoundUp
)

// Alignment is where the outputs of a [Resize] lie in its input.
type Alignment uint8

// The alignments.
const (
	AlignEdges        Alignment = iota // elements are cells, and the first ones' outer edges coincide
	AlignEdgesOrFirst                  // the same, but a lone output is the first element
	AlignMiddles                       // elements are cells, and the middles of input and output coincide
	AlignEnds                          // the first elements coincide, and so do the last
	AlignFirst                         // the first elements coincide
)

// Resize takes (images, height, scale), and resamples the height of NHWC images. The outputs lie 1/scale apart.
type Resize struct {
	Filter         Filter
	Alignment      Alignment
	CubicSlope     float64
	ExcludeOutside bool
	Antialias      bool
}

func (Resize) Name() string { return "resize" }

func (r Resize) Lower(args []Arg) (Call, error) {
	if err := arity(args, 3); err != nil {
		return Call{}, err
	}
	x := args[0]
	out, err := args[1].integer("the length")
	if err := cmp.Or(err, floats(args[:1], 1), images("x", x, ir.NHWC), pixels("the output's length", 1, out)); err != nil {
		return Call{}, err
	}
	if r.Filter > RoundUp || r.Alignment > AlignFirst || math.IsNaN(r.CubicSlope) || math.IsInf(r.CubicSlope, 0) {
		return Call{}, fmt.Errorf("there is no Filter %d with Alignment %d and CubicSlope %v", r.Filter, r.Alignment, r.CubicSlope)
	}
	scales, err := args[2].Read()
	if err != nil {
		return Call{}, err
	}
	in, width := x.Shape[1], x.Shape[2]
	if fits := len(scales) == 1 && scales[0] > 0 && math.Abs(scales[0]*float64(in)-float64(out)) < 1.5; !fits {
		return Call{}, fmt.Errorf("the scale %v does not take length %d to %d", scales, in, out)
	}
	if in == out && scales[0] == 1 {
		return NewCall(ir.Reshape{}, x.Type, 1), nil
	}
	down := ir.NewTaps(in, out, func(o int, tap func(int, float64)) { r.taps(in, r.position(o, in, out, scales[0]), scales[0], tap) })
	across := ir.NewTaps(width, width, func(o int, tap func(int, float64)) { tap(o, 1) })
	return resample(x.Type, [2]ir.Taps{down, across}, ir.NHWC), nil
}

// position is where an output lies in the input.
func (r Resize) position(output, in, out int, scale float64) float64 {
	o := float64(output)
	switch {
	case out == 1 && (r.Alignment == AlignEnds || r.Alignment == AlignEdgesOrFirst):
		return 0
	case r.Alignment == AlignEnds:
		return o * float64(in-1) / float64(out-1)
	case r.Alignment == AlignFirst:
		return o / scale
	case r.Alignment == AlignMiddles:
		return (float64(in)-float64(out)/scale)/2 + (o+0.5)/scale - 0.5
	}
	return (o+0.5)/scale - 0.5
}

// taps lists the elements that the filter reads around a position.
func (r Resize) taps(in int, position, scale float64, tap func(int, float64)) {
	const slack = 1e-9 // A position that should be whole, or a tie, may have been rounded to either side.
	switch r.Filter {
	case RoundHalfDown:
		tap(int(math.Ceil(position-0.5-slack)), 1)
	case RoundHalfUp:
		tap(int(math.Floor(position+0.5+slack)), 1)
	case RoundDown:
		tap(int(math.Floor(position+slack)), 1)
	case RoundUp:
		tap(int(math.Ceil(position-slack)), 1)
	default:
		r.smoothTaps(in, position, scale, tap)
	}
}

func (r Resize) smoothTaps(in int, position, scale float64, tap func(int, float64)) {
	stretch := 1.0
	if r.Antialias {
		stretch = min(max(1/scale, 1), float64(2*in))
	}
	weight := func(i int) float64 {
		distance := math.Abs(float64(i)-position) / stretch
		switch {
		case r.ExcludeOutside && (i < 0 || i >= in):
			return 0
		case r.Filter == CubicFilter:
			return keys(distance, cmp.Or(r.CubicSlope, -0.75))
		}
		return max(1-distance, 0)
	}
	first, last := int(math.Floor(position-2*stretch)), int(position+2*stretch)
	total := 0.0
	for i := first; i <= last; i++ {
		total += weight(i)
	}
	for i := first; i <= last; i++ {
		tap(i, weight(i)/total)
	}
}
