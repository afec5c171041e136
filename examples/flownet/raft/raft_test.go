package raft_test

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/examples/flownet/raft"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/safetensors"
)

// hashedWeights is torchvision's state_dict, with the values that benchmarks/peer/raft.py gives its parameters.
func hashedWeights(t *testing.T, shapesAsJSON string) safetensors.File {
	var shapes map[string]ir.Shape
	require.NoError(t, json.Unmarshal([]byte(shapesAsJSON), &shapes))
	file := safetensors.File{Tensors: map[string]ir.Tensor{}}
	for name, shape := range shapes {
		size := 0.5
		if len(shape) > 1 {
			size = math.Sqrt(3 / float64(shape[1:].Size()))
		}
		file.Tensors[name] = ir.NewTensor(ir.Type{DType: ir.Float32, Shape: shape})
		testkit.Hashed(ir.Reinterpret[float32](file.Tensors[name].Data), name, size)
	}
	return file
}

func everyNth(values []float32, n int) (samples []float32) {
	for chunk := range slices.Chunk(values, n) {
		samples = append(samples, chunk[0])
	}
	return samples
}

func TestFlowLossAndGradientsAreTorchvisionsAtAnotherSize(t *testing.T) {
	if testing.Short() {
		t.Skip("whole networks are slow under emulation and the race detector")
	}
	golden, err := safetensors.Read("testdata/golden.safetensors")
	require.NoError(t, err)
	for name, c := range map[string]struct {
		model  *raft.Model
		rename func(string) string
	}{"raft-small": {raft.Small(), raft.RenameSmall}, "raft": {raft.Large(), raft.RenameLarge}} {
		g, feed := graph.New(), exec.Feed{}
		input := func(name string, channels int) nn.Value {
			x := nn.Input(g, name, tensor.Float32, 1, channels, 64, 64)
			feed[x.Node()] = testkit.Tensor(testkit.Hashed(make([]float32, 2*channels*128*152), name, 1), 2, channels, 128, 152)
			return x
		}
		flows, target := c.model.Flows(input("frame1", 3), input("frame2", 3), 3), input("target", 2)
		loss := raft.Loss(flows, target, target.Slice(1, 0, 1).FullLike(1))
		weights := hashedWeights(t, golden.Metadata[name])
		_, err := nn.Restore(g, weights, nn.LoadOptions{Rename: c.rename})
		require.NoError(t, err)

		var params []*graph.Node // in the order of torchvision's names
		for _, theirs := range slices.Sorted(maps.Keys(weights.Tensors)) {
			if i := slices.IndexFunc(g.Params(), func(p *graph.Node) bool { return p.Name() == c.rename(theirs) }); i >= 0 {
				params = append(params, g.Params()[i])
			}
		}
		gradients, err := autodiff.Grad(loss.Node(), params...)
		require.NoError(t, err)
		m, err := exec.New(g)
		require.NoError(t, err)
		got, err := m.Run(t.Context(), feed, append(nn.Nodes(flows[2], loss), gradients...)...)
		require.NoError(t, err)

		testkit.Close(t, golden.Tensors[name+"/flow"].Values(), everyNth(got[0].Float32s(), 97), 1e-4, name)
		testkit.Close(t, golden.Tensors[name+"/loss"].Values(), testkit.Values(t, got[1]), 1e-4, name)
		want := golden.Tensors[name+"/gradients"].Values()
		for i, gradient := range got[2:] {
			var miss, length float64
			for _, sample := range everyNth(gradient.Float32s(), gradient.Size()/16+1) {
				miss, length = math.Hypot(miss, want[0]-float64(sample)), math.Hypot(length, want[0])
				want = want[1:]
			}
			// The gradient of a bias before a norm is 0 but for rounding.
			require.Less(t, miss, 2e-2*length+1e-5, "%s %s", name, params[i].Name())
		}
		require.Empty(t, want)
	}
}

func TestTheAuthorsNamesAreKept(t *testing.T) {
	g := graph.New()
	image := nn.Input(g, "image", tensor.Float32, 1, 3, 64, 64)
	summary, err := nn.Summary(raft.Large().Flows(image, image, 1)...)
	require.NoError(t, err)
	require.True(t, strings.HasSuffix(summary, " 5257536\n"), summary)
	for _, leaf := range g.Leaves(graph.Parameter, graph.State) {
		require.Equal(t, leaf.Name(), raft.RenameLarge(leaf.Name()))
	}
	require.Empty(t, raft.RenameLarge("cnet.layer2.0.norm3.weight"))
}
