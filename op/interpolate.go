package op

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/eddy/eddy/ir"
)

// Method is a way to interpolate.
type Method uint8

// The methods, as docs/operators.md defines them.
const (
	Nearest Method = iota
	NearestExact
	Bilinear
	Bicubic
	Area
)

func (m Method) String() string {
	if m > Area {
		return fmt.Sprintf("Method(%d)", uint8(m))
	}
	return [...]string{"nearest", "nearest_exact", "bilinear", "bicubic", "area"}[m]
}

// SizeSource says which arguments after the first give an output's size.
type SizeSource uint8

// The sources of a size.
const (
	FromAttributes SizeSource = iota // none
	FromScale                        // one, of one or two scales
	FromPair                         // one, of height and width
	FromSides                        // two, the height and the width
	FromShape                        // one, the shape of other images
)

// read returns the size that the arguments after x hold, for FromPair, FromSides and FromShape.
func (s SizeSource) read(args []Arg, layout ir.Layout) ([2]int, error) {
	var size []int
	for _, a := range args[1:] {
		want := [...]int{FromPair: 2, FromSides: 1, FromShape: 4}[s]
		if a.Shape.Size() != want || len(a.Shape) > 1 {
			return [2]int{}, fmt.Errorf("the size node must have shape [%d], but has %v", want, a.Shape)
		}
		values, err := a.ints("the size node")
		if err != nil {
			return [2]int{}, err
		}
		size = append(size, values...)
	}
	if s == FromShape {
		return layout.Images(size).Size(), nil
	}
	return [2]int(size), nil
}

// arity is the number of arguments, with x, of an op that has this source.
func (s SizeSource) arity() int { return [...]int{1, 2, 2, 3, 2}[s] }

// Interpolate resizes images. docs/operators.md defines its attributes.
type Interpolate struct {
	Method       Method
	Source       SizeSource
	Size         [2]int
	Scale        [2]float64
	AlignCorners bool
	AlignMode    int
	Antialias    bool
	ExactScale   bool
	PreferSize   bool
	Layout       ir.Layout
}

func (Interpolate) Name() string { return "interpolate" }

func (o Interpolate) Lower(args []Arg) (Call, error) {
	if err := arity(args, o.Source.arity()); err != nil {
		return Call{}, err
	}
	x := args[0]
	if err := cmp.Or(images("x", x, o.Layout), o.check(x.Type)); err != nil {
		return Call{}, err
	}
	in := o.Layout.Images(x.Shape).Size()
	out, scale, err := o.outputSize(in, args)
	if err := cmp.Or(err, pixels("the output size", 1, out[:]...)); err != nil {
		return Call{}, err
	}
	return resample(x.Type, [2]ir.Taps{o.taps(in[0], out[0], scale[0]), o.taps(in[1], out[1], scale[1])}, o.Layout), nil
}

func (o Interpolate) check(x ir.Type) error {
	smooth := o.Method == Bilinear || o.Method == Bicubic
	switch {
	case o.Method > Area:
		return fmt.Errorf("unknown method %d", o.Method)
	case !x.DType.IsFloat() && (x.DType != ir.Uint8 || o.Method > NearestExact):
		return fmt.Errorf("method %v does not take %v", o.Method, x)
	case o.AlignMode != 0 && o.AlignMode != 1:
		return fmt.Errorf("AlignMode must be 0 or 1, but is %d", o.AlignMode)
	case o.AlignCorners && !smooth && o.Method != Nearest:
		return fmt.Errorf("AlignCorners does not go with method %v", o.Method)
	case o.Antialias && (!smooth || !o.Centred()):
		return fmt.Errorf("Antialias needs bilinear or bicubic at centred positions, not %v with AlignCorners %v and AlignMode %d",
			o.Method, o.AlignCorners, o.AlignMode)
	}
	return nil
}

// outputSize returns the size, and the scales if it was they that decided it.
func (o Interpolate) outputSize(in [2]int, args []Arg) (size [2]int, scale [2]float64, err error) {
	hasSize, hasScale := o.Size != [2]int{}, o.Source == FromScale || o.Scale != [2]float64{}
	switch {
	case o.Source > FromScale:
		size, err = o.Source.read(args, o.Layout)
		return size, scale, err
	case hasSize && (o.PreferSize || !hasScale):
		return o.Size, scale, nil
	case !hasScale:
		return size, scale, errors.New("needs a size or a scale")
	case o.Source == FromScale:
		if count := args[1].Shape.Size(); count < 1 || count > 2 {
			return size, scale, fmt.Errorf("the scale node must hold 1 or 2 values, but has shape %v", args[1].Shape)
		}
		values, err := args[1].Read()
		if err != nil {
			return size, scale, err
		}
		o.Scale = [2]float64{values[0], values[len(values)-1]}
	}
	for axis, s := range o.Scale {
		scaled := float32(float32(in[axis]) * float32(s))
		if math.IsNaN(s) || scaled < 1 || scaled > MaxSide {
			return size, scale, fmt.Errorf("scale %v takes length %d to %v, outside 1 to %d", s, in[axis], scaled, MaxSide)
		}
		size[axis] = int(scaled)
	}
	return size, o.Scale, nil
}

// resample is the call that applies one map down and one across x's images.
func resample(x ir.Type, axes [2]ir.Taps, layout ir.Layout) Call {
	shape := layout.Resized(x.Shape, [2]int{axes[0].Outputs(), axes[1].Outputs()})
	return NewCall(ir.Resample{Axes: axes, Layout: layout}, x.Shaped(shape), 1)
}
