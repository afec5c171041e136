package conv

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
)

// layer is a convolution with data for its three tensors, by role.
type layer struct {
	ir.Conv
	shapes [3]ir.Shape
	data   [3][]float32
	gap    int // elements between the pixels of an image
}

func newLayer(c ir.Conv, in ir.Images, outputs int, kernel [2]int) layer {
	out := ir.Images{N: in.N, C: outputs}
	length := func(i int) int { return (in.Size()[i]+2*c.Padding[i]-c.Dilation[i]*(kernel[i]-1)-1)/c.Stride[i] + 1 }
	out.H, out.W = length(0), length(1)
	l := layer{Conv: c, shapes: [3]ir.Shape{ir.NHWC.Shape(out), ir.NHWC.Shape(in), {outputs, in.C / c.Groups, kernel[0], kernel[1]}}}
	for i, shape := range l.shapes {
		l.data[i] = testkit.Noise[float32](uint64(i), shape.Size())
	}
	return l
}

// definition finds each of the three tensors from the other two, a product at a time.
func (l layer) definition() (want [3][]float64) {
	for i, shape := range l.shapes {
		want[i] = make([]float64, shape.Size())
	}
	out, in, w := ir.NHWC.Images(l.shapes[0]), ir.NHWC.Images(l.shapes[1]), l.shapes[2]
	for y := range want[0] {
		o, col, row, n := y%out.C, y/out.C%out.W, y/out.C/out.W%out.H, y/out.C/out.W/out.H
		for tap := range w[2] * w[3] {
			r, c := row*l.Stride[0]+tap/w[3]*l.Dilation[0]-l.Padding[0], col*l.Stride[1]+tap%w[3]*l.Dilation[1]-l.Padding[1]
			for i := 0; i < w[1] && r >= 0 && r < in.H && c >= 0 && c < in.W; i++ {
				x, k := ((n*in.H+r)*in.W+c)*in.C+o/(out.C/l.Groups)*w[1]+i, (o*w[1]+i)*w[2]*w[3]+tap
				want[0][y] += float64(l.data[1][x]) * float64(l.data[2][k])
				want[1][x] += float64(l.data[0][y]) * float64(l.data[2][k])
				want[2][k] += float64(l.data[0][y]) * float64(l.data[1][x])
			}
		}
	}
	return want
}

var operands = [3][2]ir.ConvRole{{ir.ConvInput, ir.ConvWeight}, {ir.ConvOutput, ir.ConvWeight}, {ir.ConvInput, ir.ConvOutput}}

// kernels gives every algorithm that can find a role, not only the cheapest.
func (l layer) kernels() map[string]Kernel[float32] {
	tensor := func(role ir.ConvRole) Tensor { return Tensor{l.shapes[role], l.pixelStride(role)} }
	first, second := tensor(operands[l.Find][0]), tensor(operands[l.Find][1])
	p := newProblem(l.Conv, first, second, tensor(l.Find))
	all := map[string]Kernel[float32]{"direct": newDriver(p, scheme[float32](newDirect[float32](p))).kernel()}
	if s, ok := newTiled[float32](p); ok {
		all["tiled"] = newDriver(p, scheme[float32](s)).kernel()
	}
	if few, ok := newNarrow[float32](p); ok {
		all["narrow"] = few.kernel()
	}
	if few, ok := newUnpacked[float32](p); ok {
		all["unpacked"] = few.kernel()
	}
	if p.k == 1 && p.n == 1 {
		all["depthwise"] = depthwise[float32]{p}.kernel()
	}
	return all
}

// pixelStride is the distance between the pixels of an image, and between the lines of taps of the weight.
func (l layer) pixelStride(role ir.ConvRole) int {
	if role == ir.ConvWeight {
		return l.shapes[role][3]
	}
	return l.shapes[role][3] + l.gap
}

// spaced copies a tensor, with a filler in the gaps between its pixels.
func (l layer) spaced(role ir.ConvRole, data []float32, filler float32) (wide []float32) {
	channels := l.shapes[role][3]
	gap := slices.Repeat([]float32{filler}, l.pixelStride(role)-channels)
	for pixel := range slices.Chunk(data, channels) {
		wide = append(append(wide, pixel...), gap...)
	}
	return wide[:len(wide)-len(gap)]
}

// run gives the kernel a result and scratch memory that are full of NaNs, with guards around the result.
// It returns what the blocks held when they were announced, which must cover the result once.
func (l layer) run(t require.TestingT, k Kernel[float32], bias []float32) []float32 {
	const guard = 32
	nan, size := float32(math.NaN()), l.shapes[l.Find].Size()
	var crew team.Team
	crew.FollowRuntime()
	crew.For(crew.Size(), func(s *team.Scratch, _ int) {
		simd.Copy(simd.Rows(team.Take[float32](s, 1<<15), 0), simd.Scalar([]float32{nan}), 1, 1<<15)
	})
	padded := slices.Concat(make([]float32, guard), l.spaced(l.Find, slices.Repeat([]float32{nan}, size), 0), make([]float32, guard))
	result, announced, visits := padded[guard:len(padded)-guard], make([]float32, size), make([]int, size)
	operand := func(i int) []float32 { return l.spaced(operands[l.Find][i], l.data[operands[l.Find][i]], nan) }
	stride, channels := l.pixelStride(l.Find), l.shapes[l.Find][3]
	k(&crew, result, operand(0), operand(1), bias, func(_ *team.Scratch, b team.Block) {
		for i := range b.Rows * b.Cols {
			at := b.Offset + i/b.Cols*b.Stride + i%b.Cols
			dense := at/stride*channels + at%stride
			announced[dense] = result[at]
			visits[dense]++
			result[at] = 0
		}
	})
	require.Equal(t, [2]int{1, 1}, [2]int{slices.Min(visits), slices.Max(visits)}, "the least and most announcements of an element")
	require.False(t, slices.ContainsFunc(padded, func(x float32) bool { return x != 0 }), "something was written outside a block, or after it was announced")
	return announced
}

func (l layer) check(t require.TestingT, epilogue bool) {
	for role, want := range l.definition() {
		l.Find, l.Activation = ir.ConvRole(role), nil
		var bias []float32
		if epilogue && l.Find != ir.ConvWeight {
			bias, l.Activation = testkit.Noise[float32](9, l.shapes[role][3]), &ir.Gate{Slope: 0.25}
			for i, v := range want {
				v += float64(bias[i%len(bias)])
				want[i] = max(v, v/4)
			}
		}
		simd.EachPath(func(path string) {
			for name, k := range l.kernels() {
				var alone, shared []float32
				testkit.WithThreads(1, func() { alone = l.run(t, k, bias) })
				testkit.Close(t, want, alone, 2e-5, l.Name(), name, path)
				if path != "portable" {
					testkit.WithThreads(5, func() { shared = l.run(t, k, bias) })
					testkit.Close(t, alone, shared, 0, "on five threads", l.Name(), name, path)
				}
			}
		})
	}
}

func TestEveryAlgorithmMatchesTheDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(values ...int) int { return rapid.SampledFrom(values).Draw(t, "n") }
		c := ir.Conv{Groups: pick(1, 1, 1, 2, 19), Layout: ir.NHWC}
		var kernel, size [2]int
		for i := range 2 {
			kernel[i], c.Stride[i], c.Dilation[i], c.Padding[i] = pick(3, 3, 1, 2, 4, 5, 7), pick(1, 1, 2, 2, 3), pick(1, 1, 1, 2, 3), pick(1, 0, 2, 4)
			size[i] = max(c.Dilation[i]*(kernel[i]-1)+1-2*c.Padding[i], 1) + rapid.IntRange(0, 20).Draw(t, "size")
		}
		in, out := pick(1, 2, 3, 16, 21), pick(1, 2, 8, 16, 35)
		if c.Groups > 2 {
			in, out = 1, pick(1, 1, 2)
		}
		l := newLayer(c, ir.Images{N: pick(1, 2, 3), C: in * c.Groups, H: size[0], W: size[1]}, out*c.Groups, kernel)
		l.gap = pick(0, 0, 5)
		l.check(t, pick(0, 1) == 1)
	})
}

// These have several chunks, panels, blocks of rows and shares.
func TestLargeLayersMatchTheDefinition(t *testing.T) {
	if testing.Short() {
		t.Skip("large layers are slow under emulation and the race detector")
	}
	for _, c := range []struct {
		in                      ir.Images
		outputs, kernel, stride int
	}{
		{ir.Images{N: 1, C: 263, H: 9, W: 11}, 141, 3, 1},
		{ir.Images{N: 2, C: 131, H: 47, W: 45}, 19, 3, 1},
		{ir.Images{N: 3, C: 11, H: 41, W: 43}, 147, 3, 1},
		{ir.Images{N: 3, C: 3, H: 131, W: 173}, 17, 7, 2},
		{ir.Images{N: 2, C: 37, H: 95, W: 91}, 9, 4, 2},
		{ir.Images{N: 2, C: 139, H: 13, W: 15}, 137, 5, 2},
		{ir.Images{N: 2, C: 301, H: 23, W: 29}, 135, 1, 1},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			both := func(n int) [2]int { return [2]int{n, n} }
			conv := ir.Conv{Stride: both(c.stride), Padding: both(c.kernel / 2), Dilation: both(1), Groups: 1, Layout: ir.NHWC}
			newLayer(conv, c.in, c.outputs, both(c.kernel)).check(t, true)
		})
	}
}
