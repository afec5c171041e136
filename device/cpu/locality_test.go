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

// unkindNoise is noise with a run of zeros, and with a few outliers, infinities and NaNs.
func unkindNoise(t *rapid.T, shape ...int) array {
	a := noise(t, shape...)
	lo := between(t, 0, len(a.data))
	clear(a.data[lo:between(t, lo, len(a.data))])
	for range between(t, 0, 3) {
		a.data[between(t, 0, len(a.data)-1)] = rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), 1e9}).Draw(t, "spike")
	}
	return a
}

// sums is an expected result, with the sum of the magnitudes of each element's own terms.
type sums struct{ values, magnitudes array }

func newSums(shape ...int) sums { return sums{zeros(shape...), zeros(shape...)} }

func (s sums) add(term float64, index ...int) {
	*s.values.cell(index...) += term
	*s.magnitudes.cell(index...) += math.Abs(term)
}

// givesLocally requires each element's error to be in proportion to its own terms, in both types and on every path.
func givesLocally(t *rapid.T, want sums, p ir.Primitive, operands ...array) {
	for dtype, tolerance := range map[ir.DType]float64{ir.Float32: 1e-5, ir.Float64: 1e-13} {
		simd.EachPath(func(path string) {
			var alone, shared []float64
			testkit.WithThreads(1, func() { alone = evaluated(t, p, dtype, want.values.shape, operands...) })
			testkit.WithThreads(3, func() { shared = evaluated(t, p, dtype, want.values.shape, operands...) })
			testkit.Close(t, alone, shared, 0, "on three threads", p.Name(), path)
			for i, got := range alone {
				w := want.values.data[i]
				same := got == w || math.IsNaN(got) && math.IsNaN(w)
				if near := simd.IsFinite(w) && math.Abs(got-w) <= tolerance*want.magnitudes.data[i]; !same && !near {
					t.Fatalf("%s in %v on %s: element %d is %v, want %v", p.Name(), dtype, path, i, got, w)
				}
			}
		})
	}
}

func evaluated(t require.TestingT, p ir.Primitive, dtype ir.DType, shape ir.Shape, operands ...array) []float64 {
	var in []ir.Tensor
	for _, a := range operands {
		in = append(in, ir.TensorOf(ir.Type{DType: dtype, Shape: a.shape}, a.data...))
	}
	result := ir.TensorOf(ir.Type{DType: dtype, Shape: shape}, make([]float64, shape.Size())...)
	require.NoError(t, EvaluateInto(result, p, in...))
	return result.Values()
}

func TestCorrelationDependsOnItsReceptiveFieldAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := ir.Correlation{Margin: between(t, -3, 3), Reach: oneOf(t, 0, 1, 2, 4), Stride: between(t, 1, 3)}
		least, side, channels := max(2*p.Margin, 0)+1, 2*p.Reach+1, oneOf(t, 1, 5, 17)
		height, width := least+between(t, 0, 2), least+between(t, 0, 25)
		a, b := unkindNoise(t, 1, channels, height, width), unkindNoise(t, 1, channels, height, width)
		seed := unkindNoise(t, 1, side*side, height-2*p.Margin, width-2*p.Margin)
		cost, forA, forB := newSums(seed.shape...), newSums(a.shape...), newSums(a.shape...)
		seed.each(func(i []int, g *float64) {
			y, x := i[2]+p.Margin, i[3]+p.Margin
			y2, x2 := y+(i[1]/side-p.Reach)*p.Stride, x+(i[1]%side-p.Reach)*p.Stride
			if min(y, x, y2, x2) < 0 || max(y, y2) >= height || max(x, x2) >= width {
				return
			}
			for c := range channels {
				first, second := *a.cell(0, c, y, x)/float64(channels), *b.cell(0, c, y2, x2)
				cost.add(first*second, i...)
				forA.add(*g*second/float64(channels), 0, c, y, x)
				forB.add(*g*first, 0, c, y2, x2)
			}
		})
		givesLocally(t, cost, p, a, b)
		p.Find = ir.CorrelationA
		givesLocally(t, forA, p, seed, b)
		p.Find = ir.CorrelationB
		givesLocally(t, forB, p, seed, a)
	})
}

func TestMatMulDependsOnItsRowAndColumnAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, n, k := oneOf(t, 1, 7, 13), oneOf(t, 1, 5, 19), oneOf(t, 1, 9)
		a, b, want := unkindNoise(t, m, k), unkindNoise(t, k, n), newSums(m, n)
		want.values.each(func(i []int, _ *float64) {
			for j := range k {
				want.add(*a.cell(i[0], j)**b.cell(j, i[1]), i...)
			}
		})
		givesLocally(t, want, ir.MatMul{}, a, b)
	})
}

func TestResampleDependsOnItsTapsAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := ir.Images{N: oneOf(t, 1, 4), C: oneOf(t, 1, 9), H: oneOf(t, 2, 5), W: oneOf(t, 3, 11, 3*longestTapSum)}
		p := ir.Resample{Layout: ir.Layout(between(t, 0, 1))}
		// Output o sums the first part of the axis, and gives the rest weights of zero.
		taken := func(o, length int) int { return o * length / 3 }
		for axis, length := range in.Size() {
			p.Axes[axis] = ir.NewTaps(length, 3, func(o int, tap func(int, float64)) {
				for i := range length {
					tap(i, float64(min(max(taken(o, length)-i, 0), 1)))
				}
			})
		}
		x := unkindNoise(t, p.Layout.Shape(in)...)
		want := newSums(p.Layout.Resized(x.shape, [2]int{3, 3})...)
		want.values.each(func(i []int, _ *float64) {
			at := p.Layout.Images(i)
			for y := range taken(at.H, in.H) {
				for z := range taken(at.W, in.W) {
					want.add(*x.cell(p.Layout.Resized(i, [2]int{y, z})...), i...)
				}
			}
		})
		givesLocally(t, want, p, x)
	})
}

// Equal terms are the worst case, since their rounding errors all point one way.
func TestLongSumsOfKernelsKeepTheirAccuracy(t *testing.T) {
	if testing.Short() {
		t.Skip("long sums are slow under emulation and the race detector")
	}
	tenths := func(shape ...int) array { return array{shape, slices.Repeat([]float64{0.1}, ir.Shape(shape).Size())} }
	for _, layout := range []ir.Layout{ir.NCHW, ir.NHWC} {
		for _, in := range []ir.Images{{N: 1, C: 1, H: 1, W: 1e6}, {N: 1, C: 1, H: 1e6, W: 1}, {N: 1, C: 2, H: 1e3, W: 1e3}, {N: 1, C: 8, H: 2, W: 1e5}} {
			mean, x := ir.Resample{Layout: layout}, tenths(layout.Shape(in)...)
			for axis, length := range in.Size() {
				mean.Axes[axis] = ir.NewTaps(length, 1, func(_ int, tap func(int, float64)) {
					for i := range length {
						tap(i, 1/float64(length))
					}
				})
			}
			require.InEpsilon(t, 0.1, evaluated(t, mean, ir.Float32, layout.Resized(x.shape, [2]int{1, 1}), x)[0], 3e-6, "mean of %v", x.shape)
		}
	}

	const k = 1e7
	row := tenths(1, k)
	require.InEpsilon(t, k/100, evaluated(t, ir.MatMul{Transpose: [2]bool{false, true}}, ir.Float32, ir.Shape{1, 1}, row, row)[0], 1e-4)

	pixel := tenths(1, 1, 1, 3e5)
	cost := ir.Correlation{Reach: 1, Stride: 1, Layout: ir.NHWC}
	require.InEpsilon(t, 0.01, evaluated(t, cost, ir.Float32, ir.Shape{1, 1, 1, 9}, pixel, pixel)[4], 1e-4)
	cost.Signed = true
	origin := zeros(pixel.shape...)
	require.InEpsilon(t, 0.1, evaluated(t, cost, ir.Float32, ir.Shape{1, 1, 1, 9}, pixel, origin, pixel, origin)[4], 1e-6)
}

func TestAbsoluteDifferencesPassNothingAtATie(t *testing.T) {
	pixel, infinite := array{ir.Shape{1, 1, 1, 2}, []float64{1, 2}}, array{ir.Shape{1, 1, 1, 1}, []float64{math.Inf(1)}}
	other := array{pixel.shape, []float64{1, 3}}
	p := ir.Correlation{Find: ir.CorrelationA, Stride: 1, Layout: ir.NHWC, Signed: true}
	require.Equal(t, []float64{0, math.Inf(-1)}, evaluated(t, p, ir.Float32, pixel.shape, infinite, other, pixel, other))
}
