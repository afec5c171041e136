package kernels

import (
	"fmt"

	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// Resample is the parameter of [ir.Resample]. Size is the input's, and the cells are the output's.
type Resample struct {
	Out, In         Ref
	Starts, Indices [2]Ref `c:"int"`
	Weights         [2]Ref
	Size            [2]int
	Images          int
	Cells           Cells
}

// MaxPool is the parameter of [ir.MaxPool], in the same terms.
type MaxPool struct {
	Out, In Ref
	Spans   [2]Ref `c:"int"`
	Size    [2]int
	Cells   Cells
	Index   bool
}

// Pick is the parameter of [ir.Pick]. Ratios is the small size over the large one, in units of 2^-31.
type Pick struct {
	Out, In      Ref
	Index, Reach Ref `c:"int"`
	Fault        Ref `c:"Fault"`
	Small, Large Cells
	Ratios       [2]int
}

// channelsLast takes each plane of NCHW for an image of one channel.
func channelsLast(layout ir.Layout, shape ir.Shape) ir.Images {
	im := layout.Images(shape)
	if layout == ir.NHWC {
		return im
	}
	return ir.Images{N: im.N * im.C, C: 1, H: im.H, W: im.W}
}

// forLanes names the kernel that takes that many channels at once.
func forLanes(name string, lanes int, dtype ir.DType) string {
	return named(fmt.Sprint(name, lanes), dtype)
}

func (b *builder) resample(p ir.Resample) {
	im := channelsLast(p.Layout, b.Operands[0].Shape)
	switch b.dtype() {
	case ir.Float32, ir.Float64:
		b.separably(result, operand(0), b.dtype(), im, p.Axes)
	case ir.Uint8:
		wide := ir.Type{DType: ir.Float32, Shape: b.Result.Shape}
		in, out := b.scratch(b.Operands[0].Shape.Size()*wide.DType.Size()), b.scratch(wide.Bytes())
		b.cast(in, wide.DType, operand(0), b.Operands[0])
		b.separably(out, in, wide.DType, im, p.Axes)
		b.cast(result, ir.Uint8, out, wide)
	default:
		b.decline("CUDA has no resample of %v", b.dtype())
	}
}

// separably takes large windows one axis at a time.
func (b *builder) separably(out, in Ref, dtype ir.DType, im ir.Images, axes [2]ir.Taps) {
	const smallWindow = 25
	taps := func(t ir.Taps) int { return len(t.Index) / t.Outputs() }
	if taps(axes[0])*taps(axes[1]) > smallWindow && min(taps(axes[0]), taps(axes[1])) > 1 {
		same := func(n int) ir.Taps { return ir.NewTaps(n, n, func(o int, tap func(int, float64)) { tap(o, 1) }) }
		middle := b.scratch(im.N * axes[0].Outputs() * im.W * im.C * dtype.Size())
		b.applyTaps(middle, in, dtype, im, [2]ir.Taps{axes[0], same(im.W)})
		in, im.H, axes[0] = middle, axes[0].Outputs(), same(axes[0].Outputs())
	}
	b.applyTaps(out, in, dtype, im, axes)
}

func (b *builder) applyTaps(out, in Ref, dtype ir.DType, im ir.Images, axes [2]ir.Taps) {
	lanes := lanesFor(im.C)
	p := Resample{Out: out, In: in, Size: im.Size(), Images: im.N}
	p.Cells = cellsOf(ir.Images{N: intmath.CeilDiv(im.N, 4/lanes), C: im.C, H: axes[0].Outputs(), W: axes[1].Outputs()}, lanes)
	for axis, t := range axes {
		weights := ir.TensorOf(ir.Type{DType: dtype, Shape: ir.Shape{len(t.Weight)}}, t.Weight...)
		p.Starts[axis], p.Indices[axis], p.Weights[axis] = tabulate(b, t.Start), tabulate(b, t.Index), tabulate(b, weights.Data)
	}
	launch(b, "windows", forLanes("resample", lanes, dtype), threads(p.Cells.Count), p)
}

func (b *builder) maxPool(p ir.MaxPool) {
	in := p.Layout.Images(b.Operands[0].Shape)
	lanes := lanesFor(in.C)
	cells := cellsOf(p.Layout.Images(b.Result.Shape), lanes)
	launch(b, "windows", forLanes("max_pool", lanes, b.dtype()), threads(cells.Count),
		MaxPool{result, operand(0), [2]Ref{tabulate(b, p.Axes[0]), tabulate(b, p.Axes[1])}, in.Size(), cells, p.Index})
}

func (b *builder) pick(pick ir.Pick) {
	large, small := channelsLast(pick.Layout, b.Operands[0].Shape), channelsLast(pick.Layout, b.Result.Shape)
	if pick.Scatter {
		large, small = small, large
	}
	lanes := lanesFor(large.C)
	p := Pick{Out: result, In: operand(0), Index: operand(1), Fault: fault, Small: cellsOf(small, lanes), Large: cellsOf(large, lanes)}
	if !pick.Scatter {
		launch(b, "windows", forLanes("pick", lanes, b.dtype()), threads(p.Small.Count), p)
		return
	}
	const reachBytes = 4 * 4
	p.Reach, p.Ratios = b.scratch(reachBytes), [2]int{intmath.CeilDiv(small.H<<31, large.H), intmath.CeilDiv(small.W<<31, large.W)}
	b.clear(p.Reach, reachBytes)
	launch(b, "windows", forLanes("measure_reach", lanes, b.dtype()), b.resident(p.Small.Count).sharing(reachBytes), p)
	launch(b, "windows", forLanes("unpick", lanes, b.dtype()), threads(p.Large.Count), p)
}
