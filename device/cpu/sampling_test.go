package cpu

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/ir"
)

func TestWindowCorrelation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := ir.WindowCorrelation{Radius: between(t, 0, 2), Scale: 0.25, XMajor: between(t, 0, 1) == 1}
		a := noise(t, between(t, 1, 2), oneOf(t, 1, 5, 16, 48), between(t, 1, 7), between(t, 1, 7))
		b, centres := noise(t, a.shape[0], a.shape[1], between(t, 1, 8), between(t, 1, 8)), noise(t, a.shape.With(1, 2)...)
		spread := []float64{0, 0.25, 4}[between(t, 0, 2)] // The windows lie on whole pixels, overlap, or lie apart.
		centres.each(func(i []int, v *float64) { *v = float64(float32(float64(i[3-i[1]]) + spread**v)) })

		seed := noise(t, a.shape.With(1, p.Side()*p.Side())...)
		cost, forA, forB := zeros(seed.shape...), zeros(a.shape...), zeros(b.shape...)
		cost.each(func(i []int, v *float64) {
			down, across := i[1]/p.Side()-p.Radius, i[1]%p.Side()-p.Radius
			if p.XMajor {
				down, across = across, down
			}
			x, y := *centres.cell(i[0], 0, i[2], i[3])+float64(across), *centres.cell(i[0], 1, i[2], i[3])+float64(down)
			for row := max(math.Floor(y), 0); row <= min(math.Floor(y)+1, float64(b.shape[2]-1)); row++ {
				for col := max(math.Floor(x), 0); col <= min(math.Floor(x)+1, float64(b.shape[3]-1)); col++ {
					weight := p.Scale * (1 - math.Abs(y-row)) * (1 - math.Abs(x-col))
					for c := range a.shape[1] {
						own, other := []int{i[0], c, i[2], i[3]}, []int{i[0], c, int(row), int(col)}
						*v += weight * *a.cell(own...) * *b.cell(other...)
						*forA.cell(own...) += weight * *seed.cell(i...) * *b.cell(other...)
						*forB.cell(other...) += weight * *seed.cell(i...) * *a.cell(own...)
					}
				}
			}
		})
		gives(t, cost, p, a, b, centres)
		p.Find = ir.CorrelationA
		gives(t, forA, p, seed, b, centres)
		p.Find = ir.CorrelationB
		gives(t, forB, p, seed, a, centres)
	})
}

func TestAWarpByZerosIsTheIdentityEvenBesideANaN(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := noise(t, 1, oneOf(t, 1, 3, 9), 4, 5)
		x.data[between(t, 0, len(x.data)-1)] = []float64{math.NaN(), math.Inf(1)}[between(t, 0, 1)]
		p := ir.GridSample{Coordinates: ir.Displacement, Mode: ir.SampleMode(between(t, 0, 2)), Padding: ir.SamplePadding(between(t, 0, 2))}
		gives(t, x, p, x, zeros(1, 2, 4, 5))
		p.Find = ir.SampleImage
		gives(t, x, p, x, zeros(1, 2, 4, 5))
	})
}

func TestAWholeImageSumsAccuratelyInOneCorner(t *testing.T) {
	const side = 500
	for _, channels := range []int{1, 7} {
		filled := func(channels int, value float64) ir.Tensor {
			return ir.TensorOf(ir.Type{Shape: ir.Shape{1, side, side, channels}}, slices.Repeat([]float64{value}, side*side*channels)...)
		}
		seed := filled(channels, 0.1)
		p := ir.GridSample{Find: ir.SampleImage, Coordinates: ir.Displacement, Padding: ir.OutsideBorder, Layout: ir.NHWC}
		gradient, err := Evaluate(p, seed.Type, seed, filled(2, -side))
		require.NoError(t, err)
		require.InEpsilon(t, 0.1*side*side, gradient.Values()[0], 1e-5)
	}
}
