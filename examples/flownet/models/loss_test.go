package models

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/internal/testkit"
)

// With all weights 0 a network predicts no motion, so under one true motion its loss does not depend on
// which pixels are known, as long as each coarse cell has some and averages over those alone.
func TestUnknownTruthIsMaskedAtEveryLevel(t *testing.T) {
	const width, height = 45, 22
	eachModel(t, All[:3], func(t *testing.T, p *Predictor) {
		truth, valid := p.Graph.Input("truth", tensor.Float32, 1, 2, p.Model.Side, p.Model.Side), p.Graph.Input("valid", tensor.Float32, 1, 1, p.Model.Side, p.Model.Side)
		loss := p.Network.Loss(p.Frame1, p.Frame2, truth, valid)
		gradients, err := autodiff.Grad(loss, p.Graph.Params()...)
		require.NoError(t, err)
		run := func(isKnown func(x, y int) bool) (value, steepest float64) {
			uv, mask := make([]float32, 2*width*height), make([]float32, width*height)
			for i := range mask {
				if isKnown(i%width, i/width) {
					uv[i], uv[len(mask)+i], mask[i] = 3, -4, 1
				}
			}
			frame := testkit.Random[float32](1, 1, 3, height, width)
			got, err := p.machine.Run(t.Context(), exec.Feed{
				p.Frame1: frame, p.Frame2: frame, truth: testkit.Tensor(uv, 1, 2, height, width), valid: testkit.Tensor(mask, 1, 1, height, width),
			}, append(gradients, loss)...)
			require.NoError(t, err)
			for _, gradient := range got[:len(gradients)] {
				for _, v := range gradient.Float32s() {
					steepest = max(steepest, float64(v), float64(-v))
				}
			}
			return testkit.Values(t, got[len(gradients)])[0], steepest
		}
		none, steepest := run(func(int, int) bool { return false })
		require.Zero(t, none)
		require.Zero(t, steepest)

		for _, param := range p.Graph.Params() {
			clear(param.Value().Data().([]float32))
		}
		dense, _ := run(func(int, int) bool { return true })
		sparse, _ := run(func(x, y int) bool { return x%2 == 0 && y%2 == 0 })
		require.InEpsilon(t, dense, sparse, 1e-4)
	})
}
