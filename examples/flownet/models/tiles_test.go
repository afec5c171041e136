package models

import (
	"image"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/synth"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nn"
)

func fieldOf(p planes) flow.Field { return flow.Field{Width: p.size.X, Height: p.size.Y, UV: p.values} }

func TestTilesGiveTheWholeFramesFlow(t *testing.T) {
	if testing.Short() {
		t.Skip("whole predictions are slow under emulation and the race detector")
	}
	p, err := Shipped()
	require.NoError(t, err)
	generator, small := synth.New(99), refinerTiling
	small.side = 150
	for i, size := range []image.Point{{421, 303}, {600, 41}, {1, 333}} {
		first, second, _ := generator.Pair(uint64(i), size.X, size.Y)
		whole, err := p.Predict(t.Context(), first, second)
		require.NoError(t, err)
		tiled, err := p.refineTiles(t.Context(), p.Network.(refiner), planesOf(first), planesOf(second), small)
		require.NoError(t, err)
		require.Less(t, meanError(t, fieldOf(tiled), whole), 1e-3, size)
	}
}

func TestThePyramidsFlowDoesNotDependOnItsTiles(t *testing.T) {
	p, err := All[1].NewPredictor(1)
	require.NoError(t, err)
	frame := func(seed uint64) planes { return planes{3, image.Pt(301, 41), testkit.Noise[float32](seed, 3*301*41)} }
	var flows [2]planes
	for i, side := range []int{301, 60} {
		flows[i], err = p.refineTiles(t.Context(), p.Network.(refiner), frame(1), frame(2), tiling{side, refinerTiling.margin, 2})
		require.NoError(t, err)
	}
	require.Less(t, meanError(t, fieldOf(flows[0]), fieldOf(flows[1])), 1e-3)
}

// difference is a network whose flow is the blurred difference of its frames' red and green.
type difference struct{ Network }

func (difference) Predict(frame1, frame2 *graph.Node, _ Scales) *graph.Node {
	return nn.Of(frame2).Sub(frame1).Slice(1, 0, 2).AvgPool2D(around(5)).Node()
}

func TestOtherNetworksRunOnTilesAtFullResolution(t *testing.T) {
	p, err := Model{New: func(*graph.Graph) Network { return difference{} }, Side: 8}.NewPredictor(0)
	require.NoError(t, err)
	frame := func(seed uint64) planes {
		return planes{3, image.Pt(2057, 2049), testkit.Noise[float32](seed, 3*2057*2049)}
	}
	first, second := frame(1), frame(2)
	whole, err := p.predictWhole(t.Context(), first, second)
	require.NoError(t, err)
	tiled, err := p.predict(t.Context(), first, second)
	require.NoError(t, err)
	require.Less(t, meanError(t, fieldOf(tiled), fieldOf(whole)), 1e-6)
}

func TestAFrameJustOverTheLimitKeepsItsAccuracy(t *testing.T) {
	if testing.Short() {
		t.Skip("whole predictions are slow under emulation and the race detector")
	}
	p, err := Shipped()
	require.NoError(t, err)
	first, second, truth := synth.New(99).Pair(1, 2056, 2048)
	square := image.Rect(0, 0, 2048, 2048)
	want := fieldOf(planes{2, image.Pt(2056, 2048), truth.UV}.crop(square))
	whole, err := p.predict(t.Context(), planesOf(first).crop(square), planesOf(second).crop(square))
	require.NoError(t, err)
	tiled, err := p.predict(t.Context(), planesOf(first), planesOf(second))
	require.NoError(t, err)
	wholeScore, err := flow.Score(fieldOf(whole), want)
	require.NoError(t, err)
	tiledScore, err := flow.Score(fieldOf(tiled.crop(square)), want)
	require.NoError(t, err)
	t.Log(wholeScore, tiledScore)
	require.Less(t, tiledScore.EPE, 1.15*wholeScore.EPE)
	require.Less(t, tiledScore.Over1, 1.15*wholeScore.Over1)
}
