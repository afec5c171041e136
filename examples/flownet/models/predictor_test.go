package models

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/synth"
	"github.com/eddy/eddy/internal/testkit"
)

func TestFramesOfAnySizeGiveFlowOfThatSize(t *testing.T) {
	eachModel(t, All, func(t *testing.T, p *Predictor) {
		for _, size := range [][2]int{{1, 1}, {3, 131}, {94, 37}} {
			frame := flow.Frame{Width: size[0], Height: size[1], Pix: testkit.Noise[float32](1, 3*size[0]*size[1])}
			field, err := p.Predict(t.Context(), frame, frame)
			require.NoError(t, err)
			require.Equal(t, [3]int{size[0], size[1], 2 * size[0] * size[1]}, [3]int{field.Width, field.Height, len(field.UV)})
			meanError(t, field, field)
		}
		short := flow.Frame{Width: 2, Height: 2, Pix: make([]float32, 11)}
		_, err := p.Predict(t.Context(), short, short)
		require.ErrorContains(t, err, "11 values do not make a frame of 2×2")
	})
}

// meanError also fails for flow that is not finite.
func meanError(t *testing.T, predicted, truth flow.Field) float64 {
	epe, err := flow.EndPointError(predicted, truth)
	require.NoError(t, err)
	return epe
}

func TestShippedWeightsFindGeneratedMotion(t *testing.T) {
	if testing.Short() {
		t.Skip("whole predictions are slow under emulation and the race detector")
	}
	p, err := Shipped()
	require.NoError(t, err)
	const pairs = 12
	generator, logShare := synth.New(99), 0.0
	for i := range uint64(pairs) {
		first, second, truth := generator.Pair(i, 161, 97)
		field, err := p.Predict(t.Context(), first, second)
		require.NoError(t, err)
		still := flow.Field{Width: truth.Width, Height: truth.Height, UV: make([]float32, len(truth.UV))}
		logShare += math.Log(meanError(t, field, truth)/meanError(t, still, truth)) / pairs
	}
	t.Log(math.Exp(logShare))
	require.Less(t, math.Exp(logShare), 0.3, "the typical share of the motion that is missed")
}
