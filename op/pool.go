package op

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/eddy/eddy/internal/geometry"
	"github.com/eddy/eddy/ir"
)

// PoolKind is what a pool makes of a window.
type PoolKind uint8

// The kinds of pool.
const (
	MaxPool PoolKind = iota
	AveragePool
	MaxPoolIndex // where the maximum is: h*W + w, as int32
)

// PadMode is how a pool's padding is chosen.
type PadMode uint8

// The padding modes.
const (
	PadExplicit PadMode = iota // as given
	PadSame                    // so that the output has ceil(input / stride) cells
	PadValid                   // none
)

// Pool pools images. docs/operators.md defines its attributes.
type Pool struct {
	Kind           PoolKind
	Kernel, Stride [2]int
	Padding        [4]int // top, bottom, left, right
	PadMode        PadMode
	CeilMode       bool
	CountPadding   bool
	Global         bool
	Adaptive       bool       // Kernel, or what Source gives, is the output size
	Source         SizeSource // any but FromScale
	Layout         ir.Layout
}

func (Pool) Name() string { return "pool2d" }

func (p Pool) Lower(args []Arg) (Call, error) {
	if err := arity(args, p.Source.arity()); err != nil {
		return Call{}, err
	}
	x := args[0]
	if err := cmp.Or(floats(args[:1], 1), images("x", x, p.Layout)); err != nil {
		return Call{}, err
	}
	in := p.Layout.Images(x.Shape).Size()
	windows, err := p.windows(in, args)
	if err != nil {
		return Call{}, err
	}
	result := x.Shaped(p.Layout.Resized(x.Shape, [2]int{len(windows[0]), len(windows[1])}))
	switch p.Kind {
	case AveragePool:
		if n := max(cells(windows[0]), cells(windows[1])); n > maxTaps {
			return Call{}, fmt.Errorf("the windows of Kernel %v cover %d cells along one axis, and the limit is %d", p.Kernel, n, maxTaps)
		}
		axes := [2]ir.Taps{means(in[0], windows[0], !p.CountPadding), means(in[1], windows[1], !p.CountPadding)}
		return resample(x.Type, axes, p.Layout), nil
	case MaxPoolIndex:
		result.DType = ir.Int32
		if in[0]*in[1] > ir.MaxLength {
			return Call{}, fmt.Errorf("int32 cannot index a plane of %v", in)
		}
	case MaxPool:
	default:
		return Call{}, fmt.Errorf("unknown kind %d", p.Kind)
	}
	pool := ir.MaxPool{Index: p.Kind == MaxPoolIndex, Layout: p.Layout}
	for axis := range windows {
		for _, w := range windows[axis] {
			pool.Axes[axis] = append(pool.Axes[axis], ir.Span{Lo: int32(w.Start), Hi: int32(w.End)})
		}
	}
	return NewCall(pool, result, 1), nil
}

// window is the cells of one axis that an output reads.
type window = geometry.Window[geometry.Int]

// cells counts the cells of all the windows.
func cells(windows []window) (n int) {
	for _, w := range windows {
		n += int(w.End - w.Start)
	}
	return n
}

// IsAdaptive reports whether the output's size is given, and the windows follow from it.
func (p Pool) IsAdaptive() bool { return p.Global || p.Adaptive || p.Source != FromAttributes }

// Sliding is the geometry, along the height (side 0) or the width, of a pool that is not adaptive.
func (p Pool) Sliding(side int) geometry.Sliding {
	s := geometry.Sliding{Kernel: p.Kernel[side], Stride: p.Stride[side], Same: p.PadMode == PadSame, Ceil: p.CeilMode}
	if p.PadMode == PadExplicit {
		s.Before, s.After = p.Padding[2*side], p.Padding[2*side+1]
	}
	return s
}

// windows lists the windows down and across images of a size.
func (p Pool) windows(in [2]int, args []Arg) (windows [2][]window, err error) {
	if p.IsAdaptive() {
		out, err := p.adaptiveSize(args)
		if err := cmp.Or(err, pixels("the output size", 1, out[:]...)); err != nil {
			return windows, err
		}
		return [2][]window{adaptiveWindows(in[0], out[0]), adaptiveWindows(in[1], out[1])}, nil
	}
	if err := cmp.Or(pixels("Kernel", 1, p.Kernel[:]...), pixels("Stride", 1, p.Stride[:]...)); err != nil {
		return windows, err
	}
	for side := range windows {
		if windows[side], err = p.slidingWindows(side, geometry.Int(in[side])); err != nil {
			return windows, err
		}
	}
	return windows, nil
}

func (p Pool) adaptiveSize(args []Arg) ([2]int, error) {
	switch {
	case p.Global:
		return [2]int{1, 1}, nil
	case p.Source == FromAttributes:
		return p.Kernel, nil
	case p.Source == FromScale:
		return [2]int{}, errors.New("takes no scale")
	}
	return p.Source.read(args, p.Layout)
}

func adaptiveWindows(in, out int) []window {
	windows := make([]window, out)
	for o := range windows {
		windows[o] = geometry.Bin(geometry.Int(o), geometry.Int(in), geometry.Int(out))
	}
	return windows
}

func (p Pool) slidingWindows(side int, in geometry.Int) ([]window, error) {
	s := p.Sliding(side)
	switch {
	case p.PadMode > PadValid:
		return nil, fmt.Errorf("unknown padding mode %d", p.PadMode)
	case min(s.Before, s.After) < 0 || max(s.Before, s.After) >= s.Kernel:
		return nil, fmt.Errorf("Padding %v must be at least 0 and less than Kernel %v", p.Padding, p.Kernel)
	}
	before, after := s.Padding(in)
	if excess := s.Kernel - int(before+in+after); excess >= s.Stride {
		return nil, fmt.Errorf("Kernel %v is too large for length %d with padding %d", p.Kernel, in, before+after)
	}
	count := s.Outputs(in)
	if err := pixels("the output size", 1, int(count)); err != nil {
		return nil, err
	}
	windows := make([]window, count)
	for o := range count {
		windows[o] = s.Window(o, in)
	}
	return windows, nil
}

// means averages each window, over its cells if exclusive and else over its padded length.
func means(in int, windows []window, exclusive bool) ir.Taps {
	return ir.NewTaps(in, len(windows), func(o int, tap func(int, float64)) {
		w := windows[o]
		divisor := w.Padded
		if exclusive {
			divisor = w.End - w.Start
		}
		for i := w.Start; i < w.End; i++ {
			tap(int(i), 1/float64(divisor))
		}
	})
}

// Pick takes (x, index), and reads each plane of x where a [MaxPoolIndex] points.
type Pick struct{ Layout ir.Layout }

func (Pick) Name() string { return "pick" }

func (p Pick) Lower(args []Arg) (Call, error) {
	if err := arity(args, 2); err != nil {
		return Call{}, err
	}
	x, index := args[0], args[1]
	if err := cmp.Or(floats(args[:1], 1), images("x", x, p.Layout), images("the index", index, p.Layout)); err != nil {
		return Call{}, err
	}
	shape := p.Layout.Resized(x.Shape, p.Layout.Images(index.Shape).Size())
	if index.DType != ir.Int32 || !slices.Equal(shape, index.Shape) {
		return Call{}, fmt.Errorf("%v cannot index the planes of %v", index.Type, x.Type)
	}
	return NewCall(ir.Pick{Layout: p.Layout}, x.Shaped(shape), 2), nil
}
