package onnx_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/onnxkit"
	"github.com/eddy/eddy/ir"
	. "github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/onnx"
	"github.com/eddy/eddy/op"
)

// drawer draws attributes and images.
type drawer struct {
	*rapid.T
	layout   ir.Layout
	channels int
	special  bool // images hold ties, NaNs and infinities
}

func (d drawer) int(lo, hi int) int     { return rapid.IntRange(lo, hi).Draw(d.T, "int") }
func (d drawer) pair(lo, hi int) [2]int { return two(d.int(lo, hi), d.int(lo, hi)) }
func (d drawer) flag() bool             { return rapid.Bool().Draw(d.T, "flag") }

func (d drawer) images() *tensor.Dense {
	x := noise(d.int(0, 99), d.layout.Shape(ir.Images{N: d.int(1, 2), C: d.channels, H: d.int(1, 20), W: d.int(1, 37)})...)
	data := x.Float32s()
	for i := 0; i < len(data) && d.special; i++ {
		switch v := float64(data[i]); {
		case v > 2.2:
			data[i] = float32(math.NaN())
		case v < 0:
			data[i] = float32(math.Inf(-1))
		default:
			data[i] = float32(math.Round(2 * v))
		}
	}
	return x
}

// otherSizes is how many inputs of other sizes each model is run on.
const otherSizes = 4

// atAnySize builds a random op at one size, and runs its model at that and at others. others makes the inputs after the first.
func atAnySize(t *testing.T, build func(d *drawer, m *maker) (y *Node, others func(x *tensor.Dense) []gorgonia.Value, err error)) {
	r, check := onnxkit.Runtime(t), checked(t)
	var tally struct{ drawn, built, agreedAtOtherSizes int }
	defer func() { // Attributes and sizes that eddy refuses test nothing, so they must be the lesser part.
		require.Greater(t, 2*tally.built, tally.drawn, "%+v", tally)
		require.Greater(t, 2*tally.agreedAtOtherSizes, otherSizes*tally.built, "%+v", tally)
	}()
	rapid.Check(t, func(t *rapid.T) {
		tally.drawn++
		d, m := &drawer{T: t}, newMaker()
		d.channels = d.int(1, 3)
		y, others, err := build(d, m)
		if err != nil {
			t.Skip(err)
		}
		tally.built++
		require.True(t, check(m.export(t, r, y, onnx.Options{Target: "reference", Fixed: true, Finite: !d.special && d.flag()})).agrees(t, 2e-5))
		free := check(m.export(t, r, y, onnx.Options{Target: "reference"}))
		shape := d.layout.Images(free.Inputs[0].Shape)
		require.Equal(t, []int{-1, -1, -1}, []int{shape.N, shape.H, shape.W})
		require.True(t, free.agrees(t, 2e-5))
		for range otherSizes {
			values := []gorgonia.Value{d.images()}
			if others != nil {
				values = append(values, others(values[0].(*tensor.Dense))...)
			}
			if free.agrees(t, 2e-5, values...) {
				tally.agreedAtOtherSizes++
			}
		}
	})
}

type feeder = func(x *tensor.Dense) []gorgonia.Value

func (d drawer) feed(make func() *tensor.Dense) feeder {
	return func(*tensor.Dense) []gorgonia.Value { return []gorgonia.Value{make()} }
}

func TestInterpolateAtAnySize(t *testing.T) {
	atAnySize(t, func(d *drawer, m *maker) (y *Node, others feeder, err error) {
		d.layout = ir.Layout(d.int(0, 1))
		o := InterpolateOptions{Method: op.Method(d.int(0, 4)), AlignMode: d.int(0, 1), ExactScale: d.flag(), Layout: d.layout}
		switch smooth := o.Method == Bilinear || o.Method == Bicubic; {
		case (smooth || o.Method == Nearest) && d.flag():
			o.AlignCorners = true
		case smooth && d.flag():
			o.Antialias, o.AlignMode = true, 0
		}
		scale := func() float64 {
			return rapid.SampledFrom([]float64{2, 0.7, 1.1, 3, 0.5, 1, 4, 1.5, 0.3}).Draw(d.T, "scale")
		}
		scales := func() *tensor.Dense { return testkit.Tensor([]float32{float32(scale()), float32(scale())}, 2) }
		size := func() *tensor.Dense { return testkit.Tensor([]int32{int32(d.int(1, 30)), int32(d.int(1, 30))}, 2) }
		x := m.fed(d.images())
		switch d.int(0, 6) {
		case 0:
			o.Scale = [2]float64{scale(), scale()}
		case 1:
			o.Size, o.Scale, o.PreferSize = d.pair(1, 30), [2]float64{2, 2}, d.flag()
		case 2:
			o.Like, others = m.fed(d.images()), d.feed(d.images)
		case 3:
			o.SizeNode, others = m.fed(size()), d.feed(size)
		case 4:
			o.ScaleNode, others = m.fed(scales()), d.feed(scales)
		case 5:
			o.ScaleNode = m.Const(scales())
		default:
			o.Height, o.Width = m.ints(int32(d.int(1, 9))), m.Try(Shift(m.Try(Slice(m.Try(ShapeOf(x)), 0, 2, 3)), 3))
		}
		d.Logf("%+v", o)
		y, err = Interpolate(x, o)
		return y, others, err
	})
}

func TestPoolAtAnySize(t *testing.T) {
	atAnySize(t, func(d *drawer, m *maker) (y *Node, others feeder, err error) {
		kind := d.int(0, 2)
		d.layout, d.special = ir.Layout(d.int(0, 1)), d.flag()
		o := PoolOptions{Kernel: d.pair(1, 5), Stride: d.pair(1, 4), CeilMode: d.flag(), CountPadding: d.flag(), Layout: d.layout}
		if d.int(0, 3) == 3 {
			o.InputRange = 1.5
		}
		x := m.fed(d.images())
		switch d.int(0, 7) {
		case 7:
			o.Global = true
		case 6:
			o.Adaptive = d.pair(1, 6)
		case 5:
			o.Like, others = m.fed(d.images()), d.feed(d.images)
		case 4:
			o.PadMode = PadValid
		case 3:
			o.PadMode = PadSame
		default:
			o.Padding = []int{d.int(0, o.Kernel[0]-1), d.int(0, o.Kernel[0]-1), d.int(0, o.Kernel[1]-1), d.int(0, o.Kernel[1]-1)}
		}
		d.Logf("%+v", o)
		switch kind {
		case 0:
			y, err = AvgPool2D(x, o)
		case 1:
			y, err = MaxPool2D(x, o)
		default:
			_, y, err = MaxPool2DWithIndex(x, o)
		}
		return y, others, err
	})
}

func TestConvolutionAtAnySize(t *testing.T) {
	atAnySize(t, func(d *drawer, m *maker) (y *Node, _ feeder, err error) {
		o, kernel := ConvOptions{Stride: d.pair(1, 3), Padding: d.pair(0, 2), Dilation: d.pair(1, 3), Groups: d.int(1, 2)}, d.pair(1, 4)
		in := d.channels
		d.channels *= o.Groups
		x, bias := m.fed(d.images()), m.weight(2*o.Groups)
		if d.flag() {
			o.OutputPadding = two(d.int(0, o.Stride[0]-1), d.int(0, o.Dilation[1]-1))
			y, err = ConvTranspose2D(x, m.weight(d.channels, 2, kernel[0], kernel[1]), bias, o)
		} else {
			y, err = Conv2D(x, m.weight(2*o.Groups, in, kernel[0], kernel[1]), bias, o)
		}
		return y, nil, err
	})
}

func TestCorrelationAtAnySize(t *testing.T) {
	atAnySize(t, func(d *drawer, m *maker) (*Node, feeder, error) {
		other := func(x *tensor.Dense) []gorgonia.Value { return []gorgonia.Value{noise(100, x.Shape()...)} }
		a := d.images()
		y, err := Correlation(m.fed(a), m.input(a.Shape()...), CorrelationOptions{
			Pad: d.int(0, 6), Kernel: 2*d.int(0, 1) + 1, MaxDisplacement: d.int(0, 5), Stride1: d.int(1, 2), Stride2: d.int(1, 3), AbsDiff: d.flag(),
		})
		return y, other, err
	})
}

func TestWarpAtAnySize(t *testing.T) {
	atAnySize(t, func(d *drawer, m *maker) (*Node, feeder, error) {
		flow := func(x *tensor.Dense) []gorgonia.Value {
			return []gorgonia.Value{noise(100, ir.Shape(x.Shape()).With(1, 2)...)}
		}
		x := d.images()
		y, err := Warp(m.fed(x), m.Try(Scale(m.fed(flow(x)[0].(*tensor.Dense)), float64(d.int(0, 9)))), WarpOptions{Border: d.flag()})
		return y, flow, err
	})
}

// A runtime may fold zeros into the op that follows, where they do not mean what that op's padding does.
func TestPaddingAtAnySize(t *testing.T) {
	atAnySize(t, func(d *drawer, m *maker) (y *Node, _ feeder, err error) {
		x, o := m.fed(d.images()), PoolOptions{Kernel: d.pair(2, 4), Stride: d.pair(1, 2), Padding: []int{d.int(0, 1), d.int(0, 1)}, CeilMode: d.flag()}
		x = m.Try(Pad(x, d.pair(0, 2), d.pair(0, 2)))
		if d.flag() {
			x = m.Try(PadEdges(x, EdgeOptions{Margins: [4]int{d.int(0, 3), d.int(0, 3), d.int(0, 3), d.int(0, 3)}, Reflect: d.flag()}))
		}
		if d.flag() {
			x = m.Try(Mul(m.Const(testkit.Tensor([]float32{1}, 1)), x))
		}
		if d.flag() {
			y, err = MaxPool2D(x, o)
		} else {
			y, err = AvgPool2D(x, o)
		}
		return y, nil, err
	})
}
