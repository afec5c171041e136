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
type layer[T simd.Float] struct {
	ir.Conv
	shapes [3]ir.Shape
	data   [3][]T
	gap    int // elements between the pixels of an image
}

func newLayer[T simd.Float](c ir.Conv, in ir.Images, outputs int, kernel [2]int) layer[T] {
	out := ir.Images{N: in.N, C: outputs}
	length := func(i int) int { return (in.Size()[i]+2*c.Padding[i]-c.Dilation[i]*(kernel[i]-1)-1)/c.Stride[i] + 1 }
	out.H, out.W = length(0), length(1)
	l := layer[T]{Conv: c, shapes: [3]ir.Shape{ir.NHWC.Shape(out), ir.NHWC.Shape(in), {outputs, in.C / c.Groups, kernel[0], kernel[1]}}}
	for i, shape := range l.shapes {
		l.data[i] = testkit.Noise[T](uint64(i), shape.Size())
	}
	return l
}

// eachProduct gives the indices of the output, the input and the weight that each product joins. Padding has none.
func (l layer[T]) eachProduct(f func(at [3]int)) {
	out, in, w := ir.NHWC.Images(l.shapes[0]), ir.NHWC.Images(l.shapes[1]), l.shapes[2]
	for y := range l.data[0] {
		o, col, row, n := y%out.C, y/out.C%out.W, y/out.C/out.W%out.H, y/out.C/out.W/out.H
		for tap := range w[2] * w[3] {
			r, c := row*l.Stride[0]+tap/w[3]*l.Dilation[0]-l.Padding[0], col*l.Stride[1]+tap%w[3]*l.Dilation[1]-l.Padding[1]
			if r < 0 || r >= in.H || c < 0 || c >= in.W {
				continue
			}
			x, k := ((n*in.H+r)*in.W+c)*in.C+o/(out.C/l.Groups)*w[1], o*w[1]*w[2]*w[3]+tap
			for i := range w[1] {
				f([3]int{y, x + i, k + i*w[2]*w[3]})
			}
		}
	}
}

// zeros returns a tensor of zeros for each role.
func (l layer[T]) zeros() (all [3][]float64) {
	for i, shape := range l.shapes {
		all[i] = make([]float64, shape.Size())
	}
	return all
}

// definition finds each of the three tensors from the other two, a product at a time.
func (l layer[T]) definition() [3][]float64 {
	want := l.zeros()
	l.eachProduct(func(at [3]int) {
		y, x, w := float64(l.data[0][at[0]]), float64(l.data[1][at[1]]), float64(l.data[2][at[2]])
		want[0][at[0]] += x * w
		want[1][at[1]] += y * w
		want[2][at[2]] += y * x
	})
	return want
}

var operandRoles = [3][2]ir.ConvRole{{ir.ConvInput, ir.ConvWeight}, {ir.ConvOutput, ir.ConvWeight}, {ir.ConvInput, ir.ConvOutput}}

// kernels gives every algorithm that can find a role, not only the cheapest.
func (l layer[T]) kernels() map[string]Kernel[T] {
	tensor := func(role ir.ConvRole) Tensor { return Tensor{l.shapes[role], l.pixelStride(role)} }
	first, second := tensor(operandRoles[l.Find][0]), tensor(operandRoles[l.Find][1])
	p := newProblem(l.Conv, first, second, tensor(l.Find))
	all := map[string]Kernel[T]{"direct": newDriver(p, lowering[T](newIm2col[T](p))).kernel()}
	if s, ok := newTiled[T](p); ok {
		all["tiled"] = newDriver(p, lowering[T](s)).kernel()
	}
	if few, ok := newNarrow[T](p); ok {
		all["narrow"] = few.kernel()
	}
	if few, ok := newUnpacked[T](p); ok {
		all["unpacked"] = few.kernel()
	}
	if p.k == 1 && p.n == 1 {
		all["depthwise"] = depthwise[T]{p}.kernel()
	}
	return all
}

// pixelStride is the distance between the pixels of an image, and between the lines of taps of the weight.
func (l layer[T]) pixelStride(role ir.ConvRole) int {
	if role == ir.ConvWeight {
		return l.shapes[role][3]
	}
	return l.shapes[role][3] + l.gap
}

// spaced copies a tensor, with a filler in the gaps between its pixels.
func (l layer[T]) spaced(role ir.ConvRole, data []T, filler T) (wide []T) {
	channels := l.shapes[role][3]
	gap := slices.Repeat([]T{filler}, l.pixelStride(role)-channels)
	for pixel := range slices.Chunk(data, channels) {
		wide = append(append(wide, pixel...), gap...)
	}
	return wide[:len(wide)-len(gap)]
}

// run gives the kernel a result and scratch memory that are full of NaNs, with guards around the result.
// It returns what the blocks held when they were reportd, which must cover the result once.
func (l layer[T]) run(t require.TestingT, k Kernel[T], bias []T) []T {
	const guard = 32
	nan, size := T(math.NaN()), l.shapes[l.Find].Size()
	var workers team.Team
	workers.FollowRuntime()
	workers.For(workers.Size(), func(s *team.Scratch, _ int) {
		simd.Copy(simd.Rows(team.Take[T](s, 1<<15), 0), simd.Scalar([]T{nan}), 1, 1<<15)
	})
	padded := slices.Concat(make([]T, guard), l.spaced(l.Find, slices.Repeat([]T{nan}, size), 0), make([]T, guard))
	result, reportd, visits := padded[guard:len(padded)-guard], make([]T, size), make([]int, size)
	operand := func(i int) []T { return l.spaced(operandRoles[l.Find][i], l.data[operandRoles[l.Find][i]], nan) }
	stride, channels := l.pixelStride(l.Find), l.shapes[l.Find][3]
	k(&workers, result, operand(0), operand(1), bias, func(_ *team.Scratch, b team.Block) {
		for i := range b.Rows * b.Cols {
			at := b.Offset + i/b.Cols*b.Stride + i%b.Cols
			dense := at/stride*channels + at%stride
			reportd[dense] = result[at]
			visits[dense]++
			result[at] = 0
		}
	})
	require.Equal(t, [2]int{1, 1}, [2]int{slices.Min(visits), slices.Max(visits)}, "the least and most reportments of an element")
	require.False(t, slices.ContainsFunc(padded, func(x T) bool { return x != 0 }), "something was written outside a block, or after it was reportd")
	return reportd
}

func (l layer[T]) check(t require.TestingT, epilogue bool) {
	for role, want := range l.definition() {
		l.Find, l.Activation = ir.ConvRole(role), nil
		var bias []T
		if epilogue && l.Find != ir.ConvWeight {
			bias, l.Activation = testkit.Noise[T](9, l.shapes[role][3]), &ir.Gate{Slope: 0.25}
			for i, v := range want {
				v += float64(bias[i%len(bias)])
				want[i] = max(v, v/4)
			}
		}
		simd.EachPath(func(path string) {
			for name, k := range l.kernels() {
				var alone, shared []T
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

func pick[V any](t *rapid.T, values ...V) V { return rapid.SampledFrom(values).Draw(t, "choice") }

// drawLayer draws any geometry, with images that are at most slack pixels larger than the kernel needs.
func drawLayer[T simd.Float](t *rapid.T, slack int) layer[T] {
	c := ir.Conv{Groups: pick(t, 1, 1, 1, 2, 19), Layout: ir.NHWC}
	var kernel, size [2]int
	for i := range 2 {
		kernel[i] = pick(t, 3, 3, 1, 2, 4, 5, 7)
		c.Stride[i], c.Dilation[i], c.Padding[i] = pick(t, 1, 1, 2, 2, 3), pick(t, 1, 1, 1, 2, 3), pick(t, 1, 0, 2, 4)
		size[i] = max(c.Dilation[i]*(kernel[i]-1)+1-2*c.Padding[i], 1) + rapid.IntRange(0, slack).Draw(t, "size")
	}
	in, out := pick(t, 1, 2, 3, 16, 21), pick(t, 1, 2, 8, 16, 35)
	if c.Groups > 2 {
		in, out = 1, pick(t, 1, 1, 2)
	}
	l := newLayer[T](c, ir.Images{N: pick(t, 1, 2, 3), C: in * c.Groups, H: size[0], W: size[1]}, out*c.Groups, kernel)
	l.gap = pick(t, 0, 0, 5)
	return l
}

func TestEveryAlgorithmMatchesTheDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { drawLayer[float32](t, 20).check(t, pick(t, false, true)) })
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
			newLayer[float32](conv, c.in, c.outputs, both(c.kernel)).check(t, true)
		})
	}
}
