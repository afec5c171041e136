package synth

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/examples/flownet/flow"
)

var generator = sync.OnceValue(func() *Generator { return New(1) })

// warpError returns the median difference in green between frame 1 and frame 2 warped back by
// scale·truth + (du, dv). The median ignores occlusions.
func warpError(frame1, frame2 flow.Frame, truth flow.Field, scale, du, dv float64) float64 {
	width, area := truth.Width, truth.Width*truth.Height
	var differences []float64
	for i := range area {
		x := float64(i%width) + scale*float64(truth.UV[i]) + du
		y := float64(i/width) + scale*float64(truth.UV[area+i]) + dv
		if x < 0 || y < 0 || x >= float64(width-1) || y >= float64(truth.Height-1) {
			continue
		}
		p := frame2.Pix[area+int(y)*width+int(x):]
		fx, fy := float32(x-math.Floor(x)), float32(y-math.Floor(y))
		warped := (1-fy)*((1-fx)*p[0]+fx*p[1]) + fy*((1-fx)*p[width]+fx*p[width+1])
		differences = append(differences, math.Abs(float64(warped-frame1.Pix[area+i])))
	}
	slices.Sort(differences)
	return differences[len(differences)/2]
}

func TestTruthWarpsFrame2OntoFrame1(t *testing.T) {
	meanError := func(scale, du, dv float64) (mean float64) {
		const pairs = 30
		for index := range uint64(pairs) {
			frame1, frame2, truth := generator().Pair(index, 80, 64)
			mean += warpError(frame1, frame2, truth, scale, du, dv) / pairs
		}
		return mean
	}
	exact := meanError(1, 0, 0)
	require.Less(t, exact, 0.015)
	require.Greater(t, meanError(-1, 0, 0), 3*exact, "wrong sign")
	for _, offset := range []point{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
		require.Greater(t, meanError(1, offset.x/2, offset.y/2), 1.2*exact, "half a pixel towards %v", offset)
		require.Greater(t, meanError(1, offset.x/10, offset.y/10), exact, "a tenth of a pixel towards %v", offset)
	}
}

func TestFramesAreEquallySharp(t *testing.T) {
	sharpness := func(frame flow.Frame) (sum float64) {
		for i := 1; i < len(frame.Pix)-1; i++ {
			sum += math.Abs(float64(frame.Pix[i-1] - 2*frame.Pix[i] + frame.Pix[i+1]))
		}
		return sum
	}
	var first, second float64
	for index := range uint64(200) {
		frame1, frame2, _ := generator().Pair(index, 64, 64)
		first, second = first+sharpness(frame1), second+sharpness(frame2)
	}
	require.InEpsilon(t, first, second, 0.02)
}

func TestMotionsRangeFromSubPixelToLarge(t *testing.T) {
	var lengths []float64
	for index := range uint64(200) {
		_, _, truth := generator().Pair(index, 96, 96)
		for i := 0; i < 96*96; i += 97 {
			lengths = append(lengths, math.Hypot(float64(truth.UV[i]), float64(truth.UV[96*96+i])))
		}
	}
	slices.Sort(lengths)
	require.Less(t, lengths[len(lengths)/10], 1.0)
	require.Greater(t, lengths[len(lengths)*9/10], 10.0)
	require.Greater(t, lengths[len(lengths)*99/100], 20.0)
}

func TestParallaxIsThatOfAPinholeCamera(t *testing.T) {
	camera := cameraMove{focus: point{40, 30}, sideways: point{6, -2}, forward: 0.4}
	const x, y, depth = 25.0, -70.0, 2.5
	project := func(x, y, depth float64) point { return camera.focus.plus(point{x / depth, y / depth}) }
	from, want := project(x, y, depth), project(x+6, y-2, depth-0.4)
	for _, got := range []point{from.plus(camera.parallax(from, 1/depth)), camera.facing(1 / depth).apply(from)} {
		require.InDeltaSlice(t, []float64{want.x, want.y}, []float64{got.x, got.y}, 1e-9)
	}
}

func TestAnySizeGivesAValidPair(t *testing.T) {
	side := rapid.IntRange(1, 70)
	rapid.Check(t, func(t *rapid.T) {
		width, height := side.Draw(t, "width"), side.Draw(t, "height")
		frame1, frame2, truth := generator().Pair(rapid.Uint64().Draw(t, "index"), width, height)
		for _, frame := range []flow.Frame{frame1, frame2} {
			require.Equal(t, []int{width, height, 3 * width * height}, []int{frame.Width, frame.Height, len(frame.Pix)})
			require.True(t, slices.Min(frame.Pix) >= 0 && slices.Max(frame.Pix) <= 1)
		}
		require.Equal(t, []int{width, height, 2 * width * height}, []int{truth.Width, truth.Height, len(truth.UV)})
		require.True(t, slices.Min(truth.UV) > -200 && slices.Max(truth.UV) < 200)
	})
}

func TestPairDependsOnlyOnSeedAndIndex(t *testing.T) {
	values := func(g *Generator, index int) []float32 {
		frame1, frame2, truth := g.Pair(uint64(index), 24, 16)
		return slices.Concat(frame1.Pix, frame2.Pix, truth.UV)
	}
	twin, concurrent := New(1), make([][]float32, 8)
	var group sync.WaitGroup
	for index := range concurrent {
		group.Go(func() { concurrent[index] = values(twin, index) })
	}
	group.Wait()
	for index, got := range concurrent {
		require.Equal(t, values(generator(), index), got)
	}
	require.NotEqual(t, concurrent[0], concurrent[1])
	require.NotEqual(t, concurrent[0], values(New(2), 0))
}

func BenchmarkPair(b *testing.B) {
	g := generator()
	b.ReportAllocs()
	for index := uint64(0); b.Loop(); index++ {
		g.Pair(index, 128, 128)
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		New(1)
	}
}
