package npu_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/device/npu"
	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/examples/flownet/synth"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/internal/testkit"
)

// predictShipped returns the built-in model's flow for one small pair.
func predictShipped(t *testing.T, options ...exec.Option) ([]float32, error) {
	p, err := models.Shipped(options...)
	require.NoError(t, err)
	require.NoError(t, p.Graph.Freeze(p.Graph.Params()...))
	first, second, _ := synth.New(1).Pair(1, 96, 64)
	field, err := p.Predict(t.Context(), first, second)
	return field.UV, err
}

func TestTheBuiltInModelIsSplitAroundWhatAProviderRefuses(t *testing.T) {
	want, err := predictShipped(t)
	require.NoError(t, err)
	for _, c := range []struct{ target, provider, refusal, operator, primitive string }{
		{"qnn", "QNN", "AT_COMPILE", "GridSample", "grid_sample"},
		{"qnn", "QNN", "AT_COMPILE", "Resize", "resample"},
		{"ascend", "CANN", "AT_RUN", "Sqrt", "sqrt"}, // CANN builds a model at its first run.
	} {
		t.Run(c.operator, func(t *testing.T) {
			library, _ := npu.StandIn(t, "1.24.0", c.provider+"ExecutionProvider", 1, fmt.Sprintf("-DREFUSED_%s=%q", c.refusal, c.operator))
			d, err := npu.Open(c.target, npu.Options{Library: library})
			require.NoError(t, err)
			var placement *exec.Placement
			got, err := predictShipped(t, exec.WithDevices(d), exec.On(d.Name()), exec.OnPlan(func(p *exec.Placement) { placement = p }))
			require.NoError(t, err)
			testkit.Close(t, want, got, 1e-3)

			refused := 0
			for _, declined := range placement.Declined {
				if declined.Reason == "its compiler refuses it: no "+c.operator {
					require.Equal(t, c.primitive, declined.Op)
					refused++
				}
			}
			require.Positive(t, refused)
			share := placement.Flops[d.Name()] / (placement.Flops[d.Name()] + placement.Flops["cpu"])
			t.Logf("%d ops refused, %d partitions, %.1f%% of the arithmetic on the device", refused, len(placement.Partitions), 100*share)
			require.GreaterOrEqual(t, share, 0.9)
		})
	}
}
