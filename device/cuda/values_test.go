package cuda_test

import (
	"testing"

	"github.com/eddy/eddy/internal/testkit"
)

func TestParametersOnTheGPUAreNeverStale(t *testing.T) {
	for name, holds := range map[string]bool{"through the node": false, "through a slice taken earlier": true} {
		t.Run(name, func(t *testing.T) {
			onGPU, _ := onEmulator(t, plain)
			var seen [2][]float64
			for i, n := range []trainer{newTrainer(t, small, adam), onGPU} {
				weights := func() []float32 { return n.Params()[0].Value().Data().([]float32) }
				if holds {
					held := weights()
					weights = func() []float32 { return held }
				}
				n.train(t, 3)
				for _, w := range weights() {
					seen[i] = append(seen[i], float64(w))
				}
				weights()[77] = 3
				seen[i] = append(seen[i], n.train(t, 1)...)
			}
			testkit.Close(t, seen[0], seen[1], 1e-4)
		})
	}
}
