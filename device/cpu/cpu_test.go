package cpu

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
)

func between(t *rapid.T, lo, hi int) int  { return rapid.IntRange(lo, hi).Draw(t, "n") }
func oneOf(t *rapid.T, values ...int) int { return rapid.SampledFrom(values).Draw(t, "n") }

// array is a tensor for the definitions to read by index.
type array struct {
	shape ir.Shape
	data  []float64
}

func noise(t *rapid.T, shape ...int) array {
	single := ir.Tensor{Type: ir.Type{Shape: shape}}
	single.Data = ir.Reinterpret[byte](testkit.Noise[float32](rapid.Uint64().Draw(t, "seed"), single.Shape.Size()))
	return array{shape, single.Values()}
}

func zeros(shape ...int) array { return array{shape, make([]float64, ir.Shape(shape).Size())} }

// cell broadcasts axes of length 1.
func (a array) cell(index ...int) *float64 {
	at := 0
	for axis, n := range a.shape {
		at = at*n + index[axis+len(index)-len(a.shape)]%n
	}
	return &a.data[at]
}

func (a array) each(f func(index []int, v *float64)) {
	index := make([]int, len(a.shape))
	for i := range a.data {
		f(index, &a.data[i])
		for axis := len(index) - 1; axis >= 0; axis-- {
			index[axis] = (index[axis] + 1) % a.shape[axis]
			if index[axis] > 0 {
				break
			}
		}
	}
}

// gives requires the definition's values on every path, with guards intact, and the same bits on more threads.
func gives(t *rapid.T, want array, p ir.Primitive, operands ...array) {
	const guard = 16
	run := func(dtype ir.DType) []float64 {
		var in []ir.Tensor
		for _, a := range operands {
			in = append(in, ir.TensorOf(ir.Type{DType: dtype, Shape: a.shape}, a.data...))
		}
		padded := ir.TensorOf(ir.Type{DType: dtype, Shape: ir.Shape{len(want.data) + 2*guard}}, slices.Repeat([]float64{77}, len(want.data)+2*guard)...)
		result := ir.Tensor{Type: ir.Type{DType: dtype, Shape: want.shape}}
		result.Data = padded.Data[guard*dtype.Size():][:result.Bytes()]
		require.NoError(t, EvaluateInto(result, p, in...))
		all := padded.Values()
		require.Equal(t, slices.Repeat([]float64{77}, 2*guard), slices.Concat(all[:guard], all[guard+len(want.data):]))
		return result.Values()
	}
	testkit.Close(t, want.data, run(ir.Float64), 1e-12, p.Name())
	simd.EachPath(func(path string) {
		var alone []float64
		testkit.WithThreads(1, func() { alone = run(ir.Float32) })
		testkit.Close(t, want.data, alone, 2e-5, p.Name(), path)
		testkit.WithThreads(7, func() { testkit.Close(t, alone, run(ir.Float32), 0, "on seven threads", p.Name(), path) })
	})
}

// shape has at most one long axis, which spans several tasks.
func shape(t *rapid.T) ir.Shape {
	s := ir.Shape(rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 3, 9}), 1, 4).Draw(t, "shape"))
	s[between(t, 0, len(s)-1)] = 1
	if !testing.Short() {
		s[slices.Index(s, 1)] = max(oneOf(t, 1, 500, 30011)/s.Size(), 1)
	}
	return s
}

// shrunk broadcasts to s.
func shrunk(t *rapid.T, s ir.Shape) ir.Shape {
	s = slices.Clone(s)
	for axis := range s {
		s[axis] = oneOf(t, 1, s[axis])
	}
	return s[between(t, 0, 1):]
}

func TestBroadcastingAndReducing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		large := noise(t, shape(t)...)
		large.each(func(_ []int, v *float64) { *v = math.Abs(*v) }) // or a long sum cancels to less than its rounding
		small := noise(t, shrunk(t, large.shape)...)
		difference, repeated, sum, peak := zeros(large.shape...), zeros(large.shape...), zeros(small.shape...), zeros(small.shape...)
		peak.each(func(_ []int, v *float64) { *v = math.Inf(-1) })
		large.each(func(i []int, v *float64) {
			*difference.cell(i...), *repeated.cell(i...) = *small.cell(i...)-*v, *small.cell(i...)
			*sum.cell(i...), *peak.cell(i...) = *sum.cell(i...)+*v, max(*peak.cell(i...), *v)
		})
		gives(t, difference, ir.Sub, small, large)
		gives(t, repeated, ir.Broadcast{}, small)
		gives(t, sum, ir.Reduce{Fold: ir.Add}, large)
		gives(t, peak, ir.Reduce{Fold: ir.Max}, large)
	})
}

func TestSoftmax(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := noise(t, shape(t)...)
		axis := between(t, 0, len(x.shape)-1)
		total, plain, logs := zeros(x.shape.With(axis, 1)...), zeros(x.shape...), zeros(x.shape...)
		x.each(func(i []int, v *float64) { *total.cell(i...) += math.Exp(*v) })
		x.each(func(i []int, v *float64) {
			*plain.cell(i...), *logs.cell(i...) = math.Exp(*v) / *total.cell(i...), *v-math.Log(*total.cell(i...))
		})
		gives(t, plain, ir.Softmax{Axis: axis}, x)
		gives(t, logs, ir.Softmax{Axis: axis, Log: true}, x)
	})
}

func TestMovement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := noise(t, shape(t)...)
		order, box, cut := rapid.Permutation([]int{0, 1, 2, 3}[:len(x.shape)]).Draw(t, "order"), ir.Box{}, ir.Shape{}
		turned := zeros(ir.Permute(x.shape, order)...)
		x.each(func(i []int, v *float64) { *turned.cell(ir.Permute(i, order)...) = *v })
		gives(t, turned, ir.Transpose{Order: order}, x)

		for _, n := range x.shape {
			start, step := between(t, 0, min(n-1, 3)), oneOf(t, 1, 1, 2)
			box.Start, box.Step, cut = append(box.Start, start), append(box.Step, step), append(cut, (n-start-1)/step+1)
		}
		part, embedded := zeros(cut...), zeros(x.shape...)
		part.each(func(i []int, v *float64) {
			i = slices.Clone(i)
			for axis := range i {
				i[axis] = box.Start[axis] + i[axis]*box.Step[axis]
			}
			*v, *embedded.cell(i...) = *x.cell(i...), *x.cell(i...)
		})
		gives(t, part, ir.Crop{Box: box}, x)
		gives(t, embedded, ir.Embed{Box: box}, part)

		axis := order[0]
		other, joined := noise(t, x.shape.With(axis, 1)...), zeros(x.shape.With(axis, x.shape[axis]+1)...)
		joined.each(func(i []int, v *float64) {
			*v = *x.cell(i...)
			if i[axis] == x.shape[axis] {
				*v = *other.cell(i...)
			}
		})
		gives(t, joined, ir.Concat{Axis: axis}, x, other)
	})
}

func TestMatMul(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := []int{oneOf(t, 1, 2, 7, 16), oneOf(t, 1, 5, 32), oneOf(t, 1, 13, 70)}
		sizes[between(t, 0, 2)] *= oneOf(t, 1, 21)
		m, n, k := sizes[0], sizes[1], sizes[2]
		p := ir.MatMul{Transpose: [2]bool{oneOf(t, 0, 1) == 1, oneOf(t, 0, 1) == 1}}
		order := func(i int, batch, row, col int) []int {
			if p.Transpose[i] {
				return []int{batch, col, row}
			}
			return []int{batch, row, col}
		}
		a, b := noise(t, order(0, oneOf(t, 1, 2), m, k)...), noise(t, order(1, oneOf(t, 1, 2), k, n)...)
		want := zeros(max(a.shape[0], b.shape[0]), m, n)
		want.each(func(i []int, v *float64) {
			for j := range k {
				*v += *a.cell(order(0, i[0], i[1], j)...) * *b.cell(order(1, i[0], j, i[2])...)
			}
		})
		gives(t, want, p, a, b)
	})
}

func TestResample(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := ir.Images{N: oneOf(t, 1, 5), C: oneOf(t, 1, 3, 8, 21), H: between(t, 1, 45), W: between(t, 1, 45)}
		p := ir.Resample{Layout: ir.Layout(between(t, 0, 1))}
		for axis, n := range in.Size() {
			p.Axes[axis] = ir.NewTaps(n, between(t, 1, 45), func(o int, tap func(int, float64)) {
				for i := range o % 4 {
					tap(o*7%n+i, 1/float64(i+2))
				}
			})
		}
		x := noise(t, p.Layout.Shape(in)...)
		want := zeros(p.Layout.Resized(x.shape, [2]int{p.Axes[0].Outputs(), p.Axes[1].Outputs()})...)
		want.each(func(i []int, v *float64) {
			at, down, across := p.Layout.Images(i), p.Axes[0], p.Axes[1]
			for y := down.Start[at.H]; y < down.Start[at.H+1]; y++ {
				for z := across.Start[at.W]; z < across.Start[at.W+1]; z++ {
					*v += down.Weight[y] * across.Weight[z] * *x.cell(p.Layout.Resized(i, [2]int{int(down.Index[y]), int(across.Index[z])})...)
				}
			}
		})
		gives(t, want, p, x)
	})
}

func TestCorrelation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := ir.Correlation{Margin: between(t, -3, 3), Reach: oneOf(t, 0, 1, 2, 7), Stride: between(t, 1, 3)}
		least, side := max(2*p.Margin, 0)+1, 2*p.Reach+1
		a := noise(t, between(t, 1, 2), oneOf(t, 1, 5, 16, 35), least+between(t, 0, 3), least+between(t, 0, 40))
		b, seed := noise(t, a.shape...), noise(t, a.shape[0], side*side, a.shape[2]-2*p.Margin, a.shape[3]-2*p.Margin)
		cost, forA, forB := zeros(seed.shape...), zeros(a.shape...), zeros(a.shape...)
		cost.each(func(i []int, v *float64) {
			y, x := i[2]+p.Margin, i[3]+p.Margin
			y2, x2, channels := y+(i[1]/side-p.Reach)*p.Stride, x+(i[1]%side-p.Reach)*p.Stride, a.shape[1]
			for c := 0; c < channels && min(y, x, y2, x2) >= 0 && max(y, y2) < a.shape[2] && max(x, x2) < a.shape[3]; c++ {
				first, second, g := *a.cell(i[0], c, y, x), *b.cell(i[0], c, y2, x2), *seed.cell(i...)/float64(channels)
				*v += first * second / float64(channels)
				*forA.cell(i[0], c, y, x) += g * second
				*forB.cell(i[0], c, y2, x2) += g * first
			}
		})
		gives(t, cost, p, a, b)
		p.Find = ir.CorrelationA
		gives(t, forA, p, seed, b)
		p.Find = ir.CorrelationB
		gives(t, forB, p, seed, a)
	})
}

func TestWarp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := noise(t, between(t, 1, 2), oneOf(t, 1, 3, fewChannels, fewChannels+1, 16, 75), between(t, 1, 12), between(t, 1, 23))
		flow, seed := noise(t, x.shape.With(1, 2)...), noise(t, x.shape...)
		y, forImage, forFlow := zeros(x.shape...), zeros(x.shape...), zeros(flow.shape...)
		y.each(func(i []int, v *float64) {
			u, w, g := float64(i[3])+*flow.cell(i[0], 0, i[2], i[3]), float64(i[2])+*flow.cell(i[0], 1, i[2], i[3]), *seed.cell(i...)
			for row := max(math.Floor(w), 0); row <= min(math.Floor(w)+1, float64(x.shape[2]-1)); row++ {
				for col := max(math.Floor(u), 0); col <= min(math.Floor(u)+1, float64(x.shape[3]-1)); col++ {
					at, down, across := []int{i[0], i[1], int(row), int(col)}, 1-math.Abs(w-row), 1-math.Abs(u-col)
					*v += down * across * *x.cell(at...)
					*forImage.cell(at...) += down * across * g
					*forFlow.cell(i[0], 0, i[2], i[3]) += math.Copysign(down, col-u) * g * *x.cell(at...)
					*forFlow.cell(i[0], 1, i[2], i[3]) += math.Copysign(across, row-w) * g * *x.cell(at...)
				}
			}
		})
		gives(t, y, ir.GridSample{Coordinates: ir.Displacement}, x, flow)
		gives(t, forImage, ir.GridSample{Coordinates: ir.Displacement, Find: ir.SampleImage}, seed, flow)
		gives(t, forFlow, ir.GridSample{Coordinates: ir.Displacement, Find: ir.SampleGrid}, x, flow, seed)
	})
}

func TestWarpByFlowThatIsNotFinite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nan, inf := math.NaN(), math.Inf(1)
		x, flow := array{ir.Shape{1, 1, 1, 4}, []float64{1, 2, 3, 4}}, array{ir.Shape{1, 2, 1, 4}, []float64{nan, inf, -1e30, 0, 0, 0, 0, nan}}
		gives(t, array{x.shape, []float64{nan, 0, 0, nan}}, ir.GridSample{Coordinates: ir.Displacement}, x, flow)
		gives(t, array{x.shape, []float64{nan, 4, 1, nan}}, ir.GridSample{Coordinates: ir.Displacement, Padding: ir.OutsideBorder}, x, flow)
	})
}
