package models

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nn"
)

func TestLucasKanadeFindsASmallShiftUnderAChangeOfLight(t *testing.T) {
	const side, u, v = 32, 0.3, -0.15
	g := graph.New()
	waves := func(dx, dy, light float64) nn.Value {
		pix := make([]float32, side*side)
		for i := range pix {
			x, y := float64(i%side)-dx, float64(i/side)-dy
			pix[i] = float32(light + 40*math.Sin(0.7*x+0.2*y) + 40*math.Sin(0.3*x-0.8*y))
		}
		return nn.Of(g.Const(testkit.Tensor(pix, 1, 1, side, side)))
	}
	clues := lucasKanade(waves(0, 0, 100), waves(u, v, 130))
	for i, want := range []float64{2 * u, 2 * v} {
		got, err := exec.Eval(clues[6+i].Node(), nil)
		require.NoError(t, err)
		require.InEpsilon(t, want, got.Float32s()[8*side/2+8], 0.1)
	}
}

func TestBlendCopiesALikedOrAConfidentNeighbour(t *testing.T) {
	const side, distance, middle = 5, 2, 12
	g := graph.New()
	flow := testkit.Noise[float32](1, 2*side*side)
	liking, confidence := g.Input("liking", tensor.Float32, 1, ring, side, side), g.Input("confidence", tensor.Float32, 1, 1, side, side)
	blended := blend(nn.Of(g.Const(testkit.Tensor(flow, 1, 2, side, side))), nn.Of(liking), nn.Of(confidence), distance).Node()
	for k := range ring {
		neighbour := k/3*distance*side + k%3*distance
		for _, strengths := range [][2]float32{{9, 0}, {0, 9}} {
			likes, confidences := make([]float32, ring*side*side), make([]float32, side*side)
			likes[k*side*side+middle], confidences[neighbour] = strengths[0], strengths[1]
			got, err := exec.Eval(blended, exec.Feed{liking: testkit.Tensor(likes, 1, ring, side, side), confidence: testkit.Tensor(confidences, 1, 1, side, side)})
			require.NoError(t, err)
			testkit.Close(t, []float32{flow[neighbour], flow[side*side+neighbour]}, []float32{got.Float32s()[middle], got.Float32s()[side*side+middle]}, 1e-4)
		}
	}
}

func TestAWideFrameKeepsEnoughRowsAtItsCoarsestScale(t *testing.T) {
	require.Equal(t, 5, ScalesFor(960, 288).BothSides) // 60×18
	require.Equal(t, trainingScales, ScalesFor(96, 96).BothSides)
	require.Equal(t, 1, ScalesFor(1, 1).BothSides)
}
