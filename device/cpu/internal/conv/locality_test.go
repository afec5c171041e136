package conv

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
)

// thin sets much of an image to zero, in one of the ways that real data has.
func thin[T simd.Float](t *rapid.T, data []T, shape ir.Shape) {
	im, random := ir.NHWC.Images(shape), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	pattern, density := pick(t, "dense", "one pixel", "points", "half", "stripes", "elements"), pick(t, 0.03, 0.3)
	lit, onlySigns := random.IntN(len(data)/im.C), pick(t, false, false, true)
	for pixel := range len(data) / im.C {
		empty := map[string]bool{
			"one pixel": pixel != lit,
			"points":    random.Float64() > density,
			"half":      (pixel%im.W < im.W/2) == (lit%2 == 0),
			"stripes":   pixel/im.W%2 == 0,
		}[pattern]
		for i := pixel * im.C; i < (pixel+1)*im.C; i++ {
			if empty || pattern == "elements" && random.Float64() > density {
				data[i] = 0
			} else if onlySigns { // These make products that cancel exactly.
				data[i] = simd.Signum(data[i])
			}
		}
	}
}

// spike puts some of the values into a tensor, each into one element or into a whole pixel.
func spike[T simd.Float](t *rapid.T, data []T, shape ir.Shape, values ...float64) {
	for range pick(t, 0, 0, 1, 2) {
		value, width := T(pick(t, values...)), pick(t, 1, shape[3])
		first := rapid.IntRange(0, len(data)/width-1).Draw(t, "place") * width
		for i := range width {
			data[first+i] = value
		}
	}
}

// errorScales gives what the rounding error of each element may be in proportion to. Nothing outside its receptive field counts.
// For a pixel, that is the largest value in the field, times the root of the number of products. For a tap, it is the sum of
// its products' magnitudes.
func (l layer[T]) errorScales() [3][]float64 {
	scales, w := l.zeros(), l.shapes[ir.ConvWeight]
	roots := [2]float64{math.Sqrt(float64(w[1:].Size())), math.Sqrt(float64(w[0] / l.Groups * w[2] * w[3]))}
	l.eachProduct(func(at [3]int) {
		y, x := math.Abs(float64(l.data[0][at[0]])), math.Abs(float64(l.data[1][at[1]]))
		scales[0][at[0]] = max(scales[0][at[0]], x*roots[0])
		scales[1][at[1]] = max(scales[1][at[1]], y*roots[1])
		scales[2][at[2]] += x * y
	})
	return scales
}

// checkLocality holds every algorithm to the definition, element by element. Where a scale is zero, the result must be exact.
func (l layer[T]) checkLocality(t require.TestingT, tolerances [3]float64) {
	scales := l.errorScales()
	for role, want := range l.definition() {
		l.Find = ir.ConvRole(role)
		var bias []T
		if l.Bias && l.Find != ir.ConvWeight {
			bias = testkit.Noise[T](9, l.shapes[role][3])
			for i := range want {
				want[i] += float64(bias[i%len(bias)])
				if scales[role][i] > 0 {
					scales[role][i]++ // Adding the bias rounds too.
				}
			}
		}
		simd.EachPath(func(path string) {
			for name, k := range l.kernels() {
				var alone []T
				testkit.WithThreads(1, func() { alone = l.run(t, k, bias) })
				for i, w := range want {
					got := float64(alone[i])
					same := got == w || math.IsNaN(got) && math.IsNaN(w)
					if near := simd.IsFinite(w) && math.Abs(got-w) <= tolerances[role]*scales[role][i]; !same && !near {
						require.Failf(t, "not local", "%s, %s, %s: element %d is %v, want %v on a scale of %v", l.Name(), name, path, i, got, w, scales[role][i])
					}
				}
				testkit.WithThreads(5, func() { testkit.Close(t, alone, l.run(t, k, bias), 0, "on five threads", l.Name(), name, path) })
			}
		})
	}
}

func locality[T simd.Float](tolerances [3]float64) func(*rapid.T) {
	nan, inf := math.NaN(), math.Inf(1)
	return func(t *rapid.T) {
		l := drawLayer[T](t, 13)
		l.Bias = pick(t, false, true)
		for _, role := range []ir.ConvRole{ir.ConvOutput, ir.ConvInput} {
			thin(t, l.data[role], l.shapes[role])
			spike(t, l.data[role], l.shapes[role], 1e9, -1e5, 3e3, 1e-9, nan, inf, -inf)
		}
		if pick(t, false, false, true) {
			spike(t, l.data[ir.ConvWeight], l.shapes[ir.ConvWeight], nan, inf)
		}
		l.checkLocality(t, tolerances)
	}
}

// The tolerances are Winograd's usual error, times the most by which a result may lie below its tile's or its filter's scale.
var (
	singleTolerances = [3]float64{1e-6 * largestRatio, 1e-6 * largestRatio, 1e-6 / suspectBelow}
	doubleTolerances = [3]float64{2e-15 * largestRatio, 2e-15 * largestRatio, 2e-15 / suspectBelow}
)

func TestEachResultDependsOnItsReceptiveFieldAlone(t *testing.T) {
	t.Run("float32", rapid.MakeCheck(locality[float32](singleTolerances)))
	t.Run("float64", rapid.MakeCheck(locality[float64](doubleTolerances)))
}

func plainConv(stride, padding int) ir.Conv {
	return ir.Conv{Stride: [2]int{stride, stride}, Padding: [2]int{padding, padding}, Dilation: [2]int{1, 1}, Groups: 1, Layout: ir.NHWC}
}

func TestOnePixelReachesOnlyItsNeighbours(t *testing.T) {
	const side, channels, at = 32, 16, 13
	l := newLayer[float32](plainConv(1, 1), ir.Images{N: 1, C: channels, H: side, W: side}, channels, [2]int{3, 3})
	dense := func(role ir.ConvRole) Tensor { return Tensor{Shape: l.shapes[role]} }
	k := New[float32](l.Conv, dense(ir.ConvInput), dense(ir.ConvWeight), dense(ir.ConvOutput), false)
	noise := l.data[ir.ConvInput]
	for _, c := range []struct {
		background       []float32
		value, tolerance float64
	}{{make([]float32, len(noise)), 1, 0}, {noise, 1e9, 2e-4}, {noise, 1e3, 2e-4}, {noise, math.NaN(), 2e-4}, {noise, 3e38, 2e-4}} {
		l.data[ir.ConvInput] = slices.Clone(c.background)
		before := l.run(t, k, nil)
		copy(l.data[ir.ConvInput][(at*side+at)*channels:], slices.Repeat([]float32{float32(c.value)}, channels))
		changed := 0
		for i, after := range l.run(t, k, nil) {
			if unchanged := math.Abs(float64(after-before[i])) <= c.tolerance; !unchanged {
				changed++
				require.InDelta(t, at, i/channels/side, 1, c.value)
				require.InDelta(t, at, i/channels%side, 1, c.value)
			}
		}
		require.Equal(t, 9*channels, changed, c.value)
	}
}

// These have several chunks, panels and blocks of rows, with accepted and rejected tiles in each.
func TestLargeLayersAreLocal(t *testing.T) {
	if testing.Short() {
		t.Skip("large layers are slow under emulation and the race detector")
	}
	for _, l := range []layer[float32]{
		newLayer[float32](plainConv(1, 1), ir.Images{N: 1, C: 263, H: 9, W: 11}, 141, [2]int{3, 3}),
		newLayer[float32](plainConv(2, 1), ir.Images{N: 2, C: 9, H: 95, W: 91}, 19, [2]int{4, 4}),
	} {
		for _, role := range []ir.ConvRole{ir.ConvOutput, ir.ConvInput} {
			data := l.data[role]
			clear(data[len(data)/3 : 2*len(data)/3])
			data[len(data)-1] = 1e9
		}
		l.checkLocality(t, singleTolerances)
		l.data[ir.ConvWeight][5], l.data[ir.ConvOutput][3] = float32(math.Inf(1)), float32(math.NaN())
		l.checkLocality(t, singleTolerances)
	}
}

// Behind a ReLU some channels are nearly always zero, so that many taps meet no product, and some meet only a few.
func TestWeightGradientsBehindAReLU(t *testing.T) {
	for _, stride := range []int{1, 2} {
		conv := plainConv(stride, 1)
		conv.Groups = stride
		l := newLayer[float32](conv, ir.Images{N: 2, C: 20, H: 9, W: 11}, 12, [2]int{3, 3})
		for _, role := range []ir.ConvRole{ir.ConvOutput, ir.ConvInput} {
			for i, x := range l.data[role] {
				l.data[role][i] = max(x-float32(i%l.shapes[role][3]%4), 0)
			}
		}
		l.checkLocality(t, singleTolerances)
	}
}

// Equal terms are the worst case, since their rounding errors all point one way. In order, these would be about 0.1% off.
func TestLongSumsKeepTheirAccuracy(t *testing.T) {
	if testing.Short() {
		t.Skip("long sums are slow under emulation and the race detector")
	}
	grouped := plainConv(1, 0)
	grouped.Groups = 2
	for _, c := range []struct {
		layer[float32]
		find  ir.ConvRole
		terms float64
	}{
		{newLayer[float32](plainConv(1, 0), ir.Images{N: 1, C: 2e5, H: 1, W: 1}, 1, [2]int{1, 1}), ir.ConvOutput, 2e5},
		{newLayer[float32](grouped, ir.Images{N: 1, C: 2, H: 1, W: 5e5}, 2, [2]int{1, 1}), ir.ConvWeight, 5e5},
		{newLayer[float32](plainConv(1, 0), ir.Images{N: 1, C: 1, H: 3000, W: 3000}, 1, [2]int{1, 1}), ir.ConvWeight, 9e6},
	} {
		for _, data := range c.data {
			for i := range data {
				data[i] = 0.1
			}
		}
		c.Find = c.find
		for name, k := range c.kernels() {
			require.InEpsilon(t, c.terms/100, c.run(t, k, nil)[0], 1e-4, "%s of %v terms", name, c.terms)
		}
	}
}
