package dist

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

// stepOn builds a step for one of two ranks, which has that many cores.
func stepOn(t *testing.T, cores int) (*exec.Machine, *optim.Optimiser, *exec.Placement) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	g := graph.New()
	y := nn.Sequential{&nn.Linear{Name: "a", Out: 600}, nn.ReLU(), &nn.Linear{Name: "b", Out: 500}}.Apply(g.Leaf(graph.Input, "x", graph.Normal(1), tensor.Float32, 2, 700))
	adam, err := optim.Minimise(g.Try(nodes.Norm(y, nodes.ReduceOptions{})), optim.Options{Rate: 1, Gradients: (&World{size: 2}).Gradients(0.5)})
	require.NoError(t, err)
	m, err := exec.New(g, exec.Strict(), exec.On("cpu"))
	require.NoError(t, err)
	placement, err := m.Placement(nil, adam.Step)
	require.NoError(t, err)
	return m, adam, placement
}

func TestOnOneCoreBucketsAreSummedInLine(t *testing.T) {
	_, _, placement := stepOn(t, 1)
	require.Len(t, placement.Partitions, 1)
	require.Contains(t, placement.Partitions[0].Ops, "all_reduce")
}

func TestBucketsHaveAStreamOfTheirOwnAndLeaveAsTheyAreReady(t *testing.T) {
	m, adam, placement := stepOn(t, 2)
	require.Len(t, placement.Partitions, 3)
	require.Equal(t, exec.Partition{Device: "mpi", Ops: slices.Repeat([]string{"all_reduce"}, 3)}, placement.Partitions[1])
	var text strings.Builder
	require.NoError(t, m.Explain(&text, nil, adam.Step))
	require.Regexp(t, `(?s)== hasten.*all_reduce\(%\d+\) float32\[300000\].*all_reduce\(%\d+\) float32\[420000\].*all_reduce\(%\d+, %\d+\) float32\[1100\]`, text.String())
}
