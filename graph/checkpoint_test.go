package graph_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
	"github.com/eddy/eddy/safetensors"
)

// trainable has parameters, state and optimiser state. Its step returns the loss.
func trainable(t testing.TB) (g *graph.Graph, step func() []float64) {
	g = graph.New()
	x := g.Const(testkit.Tensor([]float32{1, 2, 0, -1, 3, 1, -2, 0}, 4, 2))
	y := nn.Sequential{&nn.Linear{Name: "linear", Out: 3}, &nn.BatchNorm{Name: "norm"}, nn.Dropout(0.25)}.Apply(x)
	loss := g.Try(nodes.Norm(g.Try(nodes.Shift(y, 1)), nodes.ReduceOptions{}))
	adam, err := optim.Minimise(loss, optim.Options{Rate: 0.1, Schedule: optim.CosineDecay(10)})
	require.NoError(t, err)
	m, err := exec.New(g)
	require.NoError(t, err)
	return g, func() []float64 {
		results, err := m.Run(context.Background(), nil, loss, adam.Step)
		require.NoError(t, err)
		return testkit.Values(t, results[0])
	}
}

func TestTrainingResumesWithTheSameBits(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.safetensors")
	g, step := trainable(t)
	step()
	step()
	require.NoError(t, g.Save(path, map[string]string{"note": "<é>"}))
	resumed, resumedStep := trainable(t)
	metadata, err := resumed.Load(path)
	require.NoError(t, err)
	require.Equal(t, map[string]string{"note": "<é>", "eddy.format": "1"}, metadata)
	for range 3 {
		require.Equal(t, step(), resumedStep())
	}
}

// The file was written by format 1, after two steps. It must open in every later version.
func TestFormat1Opens(t *testing.T) {
	stored, storedStep := trainable(t)
	_, err := stored.Load("testdata/format1.safetensors")
	require.NoError(t, err)
	_, step := trainable(t)
	step()
	step()
	for range 3 {
		testkit.Close(t, step(), storedStep(), 1e-4)
	}
}

func TestAMismatchListsEverythingAndChangesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "weights.safetensors")
	saved, _ := trainable(t)
	require.NoError(t, saved.SaveWeights(path, nil))
	g := graph.New()
	fitting := g.Param("linear.weight", graph.Zeros, tensor.Float64, 3, 2)
	g.Param("linear.bias", graph.Zeros, tensor.Float32, 4)
	g.Param("absent", graph.Zeros, tensor.Float32, 1)
	_, err := g.Load(path)
	for _, want := range []string{path, `"linear.bias" is float32[3], not float32[4]`, `"absent" [1] is missing`, `"norm.weight" [3] is not in the model`} {
		require.ErrorContains(t, err, want)
	}
	require.Equal(t, make([]float64, 6), testkit.Values(t, fitting.Value()))
	require.ErrorContains(t, g.Restore(safetensors.File{Metadata: map[string]string{"eddy.format": "2"}}), "newer")
}

func TestWeightsFitWhateverTheDropoutsAndTheOptimiser(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.safetensors")
	trained, step := trainable(t)
	step()
	require.NoError(t, trained.Save(path, nil))
	for _, dropouts := range []nn.Sequential{{}, {nn.Dropout(0.1), nn.Dropout(0.1)}} {
		g := graph.New()
		nn.Sequential{&nn.Linear{Name: "linear", Out: 3}, &nn.BatchNorm{Name: "norm"}, dropouts}.Apply(g.Input("x", tensor.Float64, 1, 2))
		_, err := g.Load(path)
		require.NoError(t, err)
		require.Equal(t, testkit.Values(t, trained.Params()[0].Value()), testkit.Values(t, g.Params()[0].Value()))
	}
}

// The file is the state_dict of nn.Linear(2, 3) and nn.BatchNorm1d(3) in bfloat16, with an empty buffer.
func TestPyTorchsWeightsLoad(t *testing.T) {
	g := graph.New()
	x := g.Const(testkit.Tensor([]float32{1, -2}, 1, 2))
	y := nn.Sequential{&nn.Linear{Name: "linear", Out: 3}, &nn.BatchNorm{Name: "norm"}}.Apply(x)
	g.SetTraining(false)
	_, err := g.Load("testdata/pytorch.safetensors")
	require.NoError(t, err)
	testkit.Close(t, []float64{0.48790646, 0.78869581, -0.13608982}, eval(t, y), 1e-6)
}

func TestRestoreLosesNoNumbers(t *testing.T) {
	g := graph.New()
	count := g.Leaf(graph.State, "count", graph.Zeros, tensor.Int32)
	restore := func(t ir.Tensor) error { return g.Restore(safetensors.File{Tensors: map[string]ir.Tensor{"count": t}}) }
	require.NoError(t, restore(ir.TensorOf(ir.Type{DType: ir.Int64}, -7)))
	require.ErrorContains(t, restore(ir.TensorOf(ir.Type{DType: ir.Int64}, 1<<32)), `"count": 4294967296 is out of range for int32`)
	require.ErrorContains(t, restore(ir.Tensor{Type: ir.Type{DType: ir.Int64}, Data: make([]byte, 16)}), "16 bytes are no int64")
	require.Equal(t, []float64{-7}, testkit.Values(t, count.Value()))
}

// FuzzLoad requires that a file loads whole or changes nothing, in memory that its length bounds.
func FuzzLoad(f *testing.F) {
	for _, path := range []string{"testdata/format1.safetensors", "testdata/pytorch.safetensors", "../safetensors/testdata/pytorch.safetensors"} {
		contents, err := os.ReadFile(path)
		require.NoError(f, err)
		end := 8 + binary.LittleEndian.Uint64(contents)
		f.Add(int64(0), contents[8:end], contents[end:])
		f.Add(int64(1<<26), contents[8:end], contents[end:])
	}
	f.Add(int64(0), []byte(`{"x":{"dtype":"F16","shape":[1073741824,1024],"data_offsets":[0,2199023255552]}}`), []byte{})
	f.Add(int64(0), []byte(`{"linear.bias":{"dtype":"BOOL","shape":[9223372036854775807,2,0],"data_offsets":[0,0]},"__metadata__":null}`), []byte{})

	g, _ := trainable(f)
	path := filepath.Join(f.TempDir(), "fuzzed.safetensors")
	held := func() (all []byte) {
		for _, leaf := range g.Leaves(graph.Parameter, graph.State, graph.OptimiserState) {
			value, _, _ := g.Expr(leaf).Value()
			all = append(all, value.Data...)
		}
		return all
	}
	// The header's length follows the header, give or take a lie, so that mutations reach past it.
	f.Fuzz(func(t *testing.T, lie int64, header, data []byte) {
		contents := slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(int64(len(header))+lie)), header, data)
		require.NoError(t, os.WriteFile(path, contents, 0o600))
		before := held()
		var err error
		require.Less(t, testkit.Allocated(func() { _, err = g.Load(path) }), 4<<20+200*len(contents))
		if err != nil {
			require.ErrorContains(t, err, path)
			require.Equal(t, before, held())
			return
		}
		file, err := safetensors.Read(path)
		require.NoError(t, err)
		for _, param := range g.Params() {
			want := file.Tensors[param.Name()].As(ir.Float32).Values()
			require.Equal(t, fmt.Sprint(want), fmt.Sprint(testkit.Values(t, param.Value()))) // as text, in which NaNs are equal
		}
	})
}
