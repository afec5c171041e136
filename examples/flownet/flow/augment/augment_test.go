package augment

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/flow/dataset"
	_ "github.com/eddy/eddy/internal/testkit" // seeds the property tests
)

// waves is a smooth pattern that moves by (3, -2) and grows by 4% across.
func waves(width, height int) dataset.Example {
	e := dataset.Example{Frame1: flow.NewFrame(width, height), Frame2: flow.NewFrame(width, height), Truth: flow.NewField(width, height)}
	shade := func(x, y float64, c int) float32 {
		return float32(0.45 + 0.1*math.Sin(x/3+float64(c)) + 0.1*math.Sin(y/4-float64(c)))
	}
	for i := range width * height {
		x, y := float64(i%width), float64(i/width)
		e.Truth.Set(i, float32(3+0.04*x), -2)
		for c := range 3 {
			e.Frame1.Pix[c*width*height+i], e.Frame2.Pix[c*width*height+i] = shade(x, y, c), shade((x-3)/1.04, y+2, c)
		}
	}
	return e
}

// mismatch is how much the first frame differs from the second where the flow, plus an offset, points. It leaves out a margin.
func mismatch(e dataset.Example, du, dv float64) (sum float64) {
	const margin = 14
	width, height := e.Truth.Width, e.Truth.Height
	var differences []float64
	for y := margin; y < height-margin; y++ {
		for x := margin; x < width-margin; x++ {
			u, v, _ := e.Truth.At(y*width + x)
			difference := -float64(e.Frame1.Pix[y*width+x])
			for _, t := range tapsAt(float64(x)+u+du, float64(y)+v+dv, width, height) {
				difference += t.weight * float64(e.Frame2.Pix[t.at])
			}
			differences, sum = append(differences, difference), sum+difference
		}
	}
	mean := sum / float64(len(differences)) // a frame's own gain
	sum = 0
	for _, difference := range differences {
		sum += (difference - mean) * (difference - mean)
	}
	return sum
}

func TestTheFlowStillMatchesTheFrames(t *testing.T) {
	source := waves(140, 130)
	rapid.Check(t, func(t *rapid.T) {
		e := Random(source, 72, 64, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
		for _, offset := range [][2]float64{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
			require.Less(t, mismatch(e, 0, 0), mismatch(e, offset[0], offset[1]))
		}
		require.Less(t, e.Truth.MaxLength(), float32(30))
	})
	require.Equal(t, waves(140, 130), source)
}

func TestViewsOfAKnownMotion(t *testing.T) {
	f := flow.Field{Width: 1, Height: 1, UV: []float32{3, 4}}
	for name, test := range map[string]struct {
		first, second affine
		want          []float32
	}{
		"mirrored":     {scale(-1, 1), scale(-1, 1), []float32{-3, 4}},
		"enlarged":     {scale(0.5, 0.25), scale(0.5, 0.25), []float32{6, 16}},
		"turned":       {rotation(math.Pi / 2), rotation(math.Pi / 2), []float32{4, -3}},
		"camera moves": {shift(0, 0), shift(1, -1), []float32{2, 5}},
	} {
		seen, _ := resampleField(f, 1, 1, test.first, test.second)
		require.InDeltaSlice(t, test.want, seen.UV, 1e-6, name)
	}
}

func TestNoMotionIsMadeUp(t *testing.T) {
	f := flow.Field{Width: 5, Height: 1, UV: []float32{1, 2, 20, float32(math.NaN()), 7, 0, 0, 0, 0, 0}}
	for x, want := range map[float64]float64{-0.6: -1, -0.4: 1, 0.25: 1.25, 1.4: 2, 1.6: 20, 2.4: 20, 2.6: -1, 3.6: 7, 4.6: -1} {
		u, _, known := motionAt(f, x, 0)
		require.Equal(t, want >= 0, known, x)
		if known {
			require.InDelta(t, want, u, 1e-9, x)
		}
	}
}

func TestAnySizeGivesTheSizeAskedFor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(1, 12)
		source, width, height := waves(side.Draw(t, "from width"), side.Draw(t, "from height")), side.Draw(t, "width"), side.Draw(t, "height")
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		e := Random(source, width, height, r)
		require.Len(t, e.Truth.UV, 2*width*height)
		require.True(t, slices.Min(e.Frame2.Pix) >= 0 && slices.Max(e.Frame2.Pix) <= 1)

		e = Crop(source, width, height, r)
		_, valid := e.Truth.Masked()
		require.Len(t, slices.DeleteFunc(valid, func(v float32) bool { return v == 0 }), min(width, source.Truth.Width)*min(height, source.Truth.Height))
		require.Subset(t, source.Frame2.Pix, e.Frame2.Pix)
	})
}
