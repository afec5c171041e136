package npu_test

import (
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/devicetest"
	"github.com/eddy/eddy/device/npu"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/onnxkit"
	"github.com/eddy/eddy/ir"
	. "github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/onnx/convert"
)

func Example() {
	d, err := npu.Open("tensorrt", npu.Options{Provider: map[string]string{"trt_engine_cache_enable": "1"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(exec.New(graph.New(), exec.WithDevices(d), exec.On("npu:tensorrt")))
}

func TestTheReferenceProviderKeepsTheContract(t *testing.T) {
	onnxkit.Runtime(t)
	d, err := device.Open("npu:reference")
	require.NoError(t, err)
	for kind, tally := range devicetest.Run(t, d, devicetest.Options{}) {
		onCPU := slices.Contains([]string{"adam", "assign", "gather", "put", "random", "sgd"}, kind)
		require.Equal(t, onCPU, tally.Ran == 0, kind)
	}
}

// runOn runs what build adds on a device, holds the results to the CPU's, and returns the reasons for what was declined.
func runOn(t *testing.T, name string, build func(g *graph.Graph) []*Node) (reasons []string) {
	onnxkit.Runtime(t)
	g := graph.New()
	fetch := build(g)
	m, err := exec.New(g, exec.On(name))
	require.NoError(t, err)
	got, err := m.Run(t.Context(), nil, fetch...)
	require.NoError(t, err)
	for i, n := range fetch {
		want, err := exec.Eval(n, nil)
		require.NoError(t, err)
		testkit.Close(t, testkit.Values(t, want), testkit.Values(t, got[i]), 1e-5)
	}
	placement, err := m.Placement(nil, fetch...)
	require.NoError(t, err)
	for _, declined := range placement.Declined {
		reasons = append(reasons, declined.Reason)
	}
	require.Equal(t, reasons == nil, !slices.ContainsFunc(placement.Partitions, func(p exec.Partition) bool { return p.Device != name }))
	return reasons
}

// withGradient applies f to images of a type, and gives the result and, for a float, the gradient.
func withGradient(dtype ir.DType, f func(x *Node) (*Node, error)) func(g *graph.Graph) []*Node {
	return func(g *graph.Graph) []*Node {
		shape := []int{2, 3, 14, 5}
		x := g.InputOf("x", map[ir.DType]*tensor.Dense{
			ir.Float32: testkit.Random[float32](1, shape...), ir.Float64: testkit.Random[float64](1, shape...), ir.Uint8: testkit.Random[uint8](1, shape...),
		}[dtype])
		y := g.Try(f(x))
		if !dtype.IsFloat() {
			return []*Node{y}
		}
		gradients, err := autodiff.VJP([]*Node{y}, []*Node{y}, []*Node{x})
		g.Try(nil, err)
		return append(gradients, y)
	}
}

func TestAscendResizesByNearestAndLeavesTheRestToTheCPU(t *testing.T) {
	twice := func(reason string) []string { return []string{reason, reason} } // forward and backward
	for _, c := range []struct {
		dtype    ir.DType
		options  InterpolateOptions
		declined []string
	}{
		{ir.Float32, InterpolateOptions{}, nil},
		{ir.Float32, InterpolateOptions{Layout: NHWC}, nil},
		{ir.Uint8, InterpolateOptions{}, nil},
		{ir.Uint8, InterpolateOptions{Layout: NHWC}, nil},
		{ir.Float32, InterpolateOptions{Method: Bilinear}, twice("ascend interpolates by [nearest] only, not by bilinear")},
		{ir.Float32, InterpolateOptions{AlignCorners: true}, twice("ascend does not interpolate with AlignCorners")},
		{ir.Float64, InterpolateOptions{}, twice("ascend takes no float64")},
	} {
		for _, c.options.Size = range [][2]int{{28, 10}, {4, 7}} {
			build := withGradient(c.dtype, func(x *Node) (*Node, error) { return Interpolate(x, c.options) })
			require.Equal(t, c.declined, runOn(t, "npu:reference/ascend", build), "%+v", c)
		}
	}
}

func TestBMLeavesAdaptivePoolingToTheCPU(t *testing.T) {
	pool := func(o PoolOptions) []string {
		return runOn(t, "npu:reference/bm", withGradient(ir.Float32, func(x *Node) (*Node, error) { return AvgPool2D(x, o) }))
	}
	require.Contains(t, pool(PoolOptions{Adaptive: [2]int{3, 2}}), "bm has no adaptive pooling")
	require.Empty(t, pool(PoolOptions{Global: true}))
	require.Empty(t, pool(PoolOptions{Kernel: [2]int{14, 4}})) // one output, but not global
}

func TestEveryTableGivesTheCPUsResults(t *testing.T) {
	for _, table := range convert.Tables {
		declined := runOn(t, "npu:reference/"+table.Name, withGradient(ir.Float32, func(x *Node) (*Node, error) {
			g, _ := graph.Of(x)
			y := g.Try(LeakyReLU(g.Try(Conv2D(x, g.Param("w", graph.Normal(1), tensor.Float32, 4, 3, 3, 3), nil, ConvOptions{})), 0.1))
			y = g.Try(Interpolate(g.Try(MaxPool2D(y, PoolOptions{Kernel: [2]int{2, 2}})), InterpolateOptions{Method: Bicubic, Size: [2]int{9, 4}}))
			return Add(y, g.Try(Mean(g.Try(AvgPool2D(x, PoolOptions{Global: true, InputRange: 2, Layout: NHWC})), ReduceOptions{})))
		}))
		require.Equal(t, slices.Contains([]string{"ascend", "bm", "coreml"}, table.Name), declined != nil, "%s: %v", table.Name, declined)
	}
}
