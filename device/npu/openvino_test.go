package npu_test

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/device/devicetest"
	"github.com/eddy/eddy/device/npu"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/openvino"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nodes"
)

// openVINOOnCPU skips the test unless the environment names OpenVINO's library.
func openVINOOnCPU(t *testing.T, properties map[string]string) (*npu.Device, error) {
	if os.Getenv(openvino.LibraryVariable) == "" {
		t.Skip(".ci/npu runs this test")
	}
	return npu.Open("openvino/cpu", npu.Options{Provider: properties})
}

func TestOpenVINOKeepsTheContract(t *testing.T) {
	d, err := openVINOOnCPU(t, nil)
	require.NoError(t, err)
	tallies := devicetest.Run(t, d, devicetest.Options{Requests: 20})
	for _, kind := range []string{"conv", "matmul", "resample", "max_pool", "correlation"} {
		require.Positive(t, tallies[kind].Ran, kind)
	}
}

func TestOpenVINOComputesInFloat32(t *testing.T) {
	d, err := openVINOOnCPU(t, nil)
	require.NoError(t, err)
	require.Equal(t, "float32", d.Precision())
	require.Empty(t, runOn(t, d.Name(), func(g *graph.Graph) []*nodes.Node {
		x, weight := g.InputOf("x", testkit.Random[float32](1, 1, 64, 16, 16)), g.Param("w", graph.Normal(0.05), tensor.Float32, 64, 64, 3, 3)
		require.NoError(t, g.Freeze(weight))
		return []*nodes.Node{g.Try(nodes.Conv2D(x, weight, nil, nodes.ConvOptions{}))}
	}))
}

func TestOpenVINOTakesProperties(t *testing.T) {
	cache := filepath.Join(t.TempDir(), "compiled")
	_, err := openVINOOnCPU(t, map[string]string{"cache_dir": cache})
	require.NoError(t, err)
	require.DirExists(t, cache)
	_, err = openVINOOnCPU(t, map[string]string{"no_such_thing": "1"})
	require.ErrorContains(t, err, "the property NO_SUCH_THING")
}

func TestOpenVINONeverTakesTheCPUForAnNPU(t *testing.T) {
	_, err := openVINOOnCPU(t, nil)
	require.NoError(t, err)
	if d, err := npu.Open("openvino", npu.Options{}); err != nil {
		require.ErrorContains(t, err, "finds no NPU")
	} else {
		require.Equal(t, "float16", d.Precision())
	}
}

func TestAMissingOpenVINOSaysWhatToInstall(t *testing.T) {
	t.Setenv(openvino.LibraryVariable, filepath.Join(t.TempDir(), "absent.so"))
	_, err := npu.Open("openvino", npu.Options{})
	require.ErrorContains(t, err, "absent.so")
	require.ErrorContains(t, err, "install OpenVINO")
}

func TestOpenVINOLosesNoBitsOfLargeIntegers(t *testing.T) {
	d, err := openVINOOnCPU(t, nil)
	require.NoError(t, err)
	for _, pair := range [][2]*tensor.Dense{
		{testkit.Tensor([]int32{1<<24 + 1}, 1), testkit.Tensor([]int32{1 << 24}, 1)},
		{testkit.Tensor([]int64{1<<40 + 1}, 1), testkit.Tensor([]int64{1 << 40}, 1)},
	} {
		runOn(t, d.Name(), func(g *graph.Graph) []*nodes.Node {
			a, b := g.InputOf("a", pair[0]), g.InputOf("b", pair[1])
			return []*nodes.Node{g.Try(nodes.Sub(a, b)), g.Try(nodes.Greater(a, b)), g.Try(nodes.Sub(g.Try(nodes.Maximum(a, b)), b))}
		})
	}
}

func TestOpenVINOKeepsTheInfinityOfALineThatHasNothingElse(t *testing.T) {
	d, err := openVINOOnCPU(t, nil)
	require.NoError(t, err)
	inf := float32(math.Inf(1))
	require.Empty(t, runOn(t, d.Name(), func(g *graph.Graph) []*nodes.Node {
		x, rows := g.InputOf("x", testkit.Tensor([]float32{-inf, -inf, inf, inf, -inf, 2}, 3, 2)), nodes.ReduceOptions{Axes: []int{1}}
		return []*nodes.Node{g.Try(nodes.Max(x, rows)), g.Try(nodes.Min(x, rows)), g.Try(nodes.Softmax(x, 1))}
	}))
}
