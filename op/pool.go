package op

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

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
		if result.DType = ir.Int32; in[0]*in[1] > ir.MaxLength {
			return Call{}, fmt.Errorf("int32 cannot index a plane of %v", in)
		}
	case MaxPool:
	default:
		return Call{}, fmt.Errorf("unknown kind %d", p.Kind)
	}
	pool := ir.MaxPool{Index: p.Kind == MaxPoolIndex, Layout: p.Layout}
	for axis := range windows {
		for _, w := range windows[axis] {
			pool.Axes[axis] = append(pool.Axes[axis], ir.Span{Lo: int32(w.lo), Hi: int32(w.hi)})
		}
	}
	return NewCall(pool, result, 1), nil
}

// window is the cells from lo up to hi, and its length with the padding.
type window struct{ lo, hi, padded int }

func cells(windows []window) (n int) {
	for _, w := range windows {
		n += w.hi - w.lo
	}
	return n
}

func (p Pool) windows(in [2]int, args []Arg) (windows [2][]window, err error) {
	switch {
	case p.Global:
		p.Adaptive, p.Kernel = true, [2]int{1, 1}
	case p.Source == FromScale:
		err = errors.New("takes no scale")
	case p.Source != FromAttributes:
		p.Adaptive = true
		p.Kernel, err = p.Source.read(args, p.Layout)
	}
	if p.Adaptive {
		if err := cmp.Or(err, pixels("the output size", 1, p.Kernel[:]...)); err != nil {
			return windows, err
		}
		return [2][]window{adaptiveWindows(in[0], p.Kernel[0]), adaptiveWindows(in[1], p.Kernel[1])}, nil
	}
	err = cmp.Or(err, pixels("Kernel", 1, p.Kernel[:]...), pixels("Stride", 1, p.Stride[:]...))
	for axis := 0; axis < 2 && err == nil; axis++ {
		windows[axis], err = p.slidingWindows(axis, in[axis])
	}
	return windows, err
}

func adaptiveWindows(in, out int) []window {
	windows := make([]window, out)
	for o := range windows {
		lo, hi := o*in/out, ceilDiv((o+1)*in, out)
		windows[o] = window{lo, hi, hi - lo}
	}
	return windows
}

func (p Pool) slidingWindows(axis, in int) ([]window, error) {
	kernel, stride := p.Kernel[axis], p.Stride[axis]
	before, after := p.Padding[2*axis], p.Padding[2*axis+1]
	switch p.PadMode {
	case PadSame:
		total := max((ceilDiv(in, stride)-1)*stride+kernel-in, 0)
		before, after, p.CeilMode = total/2, total-total/2, false
	case PadValid:
		before, after = 0, 0
	case PadExplicit:
		if min(before, after) < 0 || max(before, after) >= kernel {
			return nil, fmt.Errorf("Padding %v must be at least 0 and less than Kernel %v", p.Padding, p.Kernel)
		}
	default:
		return nil, fmt.Errorf("unknown padding mode %d", p.PadMode)
	}
	room := in + before + after - kernel
	if room <= -stride {
		return nil, fmt.Errorf("Kernel %v is too large for length %d with padding %d", p.Kernel, in, before+after)
	}
	if room = max(room, 0); p.CeilMode {
		room += stride - 1
	}
	count := min(room, before+in-1)/stride + 1 // none starts past the input
	if err := pixels("the output size", 1, count); err != nil {
		return nil, err
	}
	windows := make([]window, count)
	for o := range windows {
		lo := o*stride - before
		windows[o] = window{max(lo, 0), min(lo+kernel, in), min(lo+kernel, in+after) - lo}
	}
	return windows, nil
}

// means averages each window, over its cells if exclusive and else over its padded length.
func means(in int, windows []window, exclusive bool) ir.Taps {
	return ir.NewTaps(in, len(windows), func(o int, tap func(int, float64)) {
		w := windows[o]
		if exclusive {
			w.padded = w.hi - w.lo
		}
		for i := w.lo; i < w.hi; i++ {
			tap(i, 1/float64(w.padded))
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
