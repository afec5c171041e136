package optim_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

func TestAnAverageFollowsTheStepsAndSwapsBack(t *testing.T) {
	// The parameter is 9, 8 and 7 after the three steps.
	for decay, want := range map[float64]float64{0: 8, 0.75: (9*0.75+8*0.25)*0.75 + 7*0.25} {
		g := graph.New()
		w := g.Param("w", graph.Fill(10), tensor.Float64, 2)
		sgd, err := optim.Minimise(g.Try(nodes.Sum(w, nodes.ReduceOptions{})), optim.Options{Method: optim.SGD{}, Rate: 1})
		require.NoError(t, err)
		average, err := optim.NewAverage(g, decay)
		require.NoError(t, err)
		after := func(fetched ...*graph.Node) []float64 {
			for _, n := range fetched {
				_, err := exec.Eval(n, nil)
				require.NoError(t, err)
			}
			return w.Value().Data().([]float64)
		}
		require.Equal(t, []float64{10, 10}, after(average.Swap))
		for range 3 {
			after(sgd.Step, average.Update)
		}
		require.InDeltaSlice(t, []float64{want, want}, after(average.Swap), 1e-12)
		require.Equal(t, []float64{7, 7}, after(average.Swap))

		_, err = optim.NewAverage(g, 1)
		require.ErrorContains(t, err, "less than 1")
	}
}
