package exec_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
)

// choosyCompiler accepts every primitive, and then refuses some programs.
type choosyCompiler struct {
	*compiler
	refusesProgram func(computed []*ir.Value) bool
}

func (c *choosyCompiler) Fuse(p *ir.Program, precision device.Precision) (device.Kernel, error) {
	if c.refusesProgram(slices.DeleteFunc(slices.Clone(p.Values), func(v *ir.Value) bool { return !v.IsComputed() })) {
		return nil, device.Decline("not that")
	}
	return c.compiler.Fuse(p, precision)
}

// placeOnChoosy holds a network's result on a choosyCompiler to the CPU's, and returns its placement.
func placeOnChoosy(t *testing.T, refuses func([]*ir.Value) bool) (placement *exec.Placement, d exec.Option) {
	d = exec.WithDevices(&choosyCompiler{&compiler{name: "d"}, refuses})
	want := newNetwork(t, nn.MaxPool(2))
	n := newNetwork(t, nn.MaxPool(2), d, exec.On("d"), exec.OnPlan(func(p *exec.Placement) { placement = p }))
	testkit.Close(t, run(t, want.Machine, nil, want.y)[0].Float32s(), run(t, n.Machine, nil, n.y)[0].Float32s(), 1e-6)
	return placement, d
}

func TestARefusedPartitionIsSplitAroundTheRefusedNode(t *testing.T) {
	placement, d := placeOnChoosy(t, func(computed []*ir.Value) bool {
		return slices.ContainsFunc(computed, func(v *ir.Value) bool { return is[ir.MaxPool](v.Primitive) })
	})
	require.Len(t, placement.Declined, 1)
	require.Len(t, placement.Partitions, 3)
	require.Equal(t, []string{"max_pool"}, placement.Partitions[1].Ops)

	strict := newNetwork(t, nn.MaxPool(2), d, exec.On("d"), exec.Strict())
	_, err := strict.Run(background, nil, strict.y)
	require.Regexp(t, `^pool2d .*: d declined: not that`, err.Error())
}

func TestAPartitionThatIsTooLargeStaysOnItsDeviceInPieces(t *testing.T) {
	placement, _ := placeOnChoosy(t, func(computed []*ir.Value) bool { return len(computed) > 2 })
	require.Empty(t, placement.Declined)
	require.Greater(t, len(placement.Partitions), 1)
	for _, part := range placement.Partitions {
		require.Equal(t, "d", part.Device)
	}
}
