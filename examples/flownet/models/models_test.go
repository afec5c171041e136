package models

import (
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/autodiff/gradcheck"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/optim"
	"github.com/eddy/eddy/safetensors"
)

// eachModel runs a test on each model, with fresh parameters.
func eachModel(t *testing.T, models []Model, test func(*testing.T, *Predictor)) {
	for _, model := range models {
		t.Run(model.Name, func(t *testing.T) {
			if testing.Short() && strings.HasPrefix(model.Name, "flownet") {
				t.Skip("39 million parameters are slow under emulation and the race detector")
			}
			p, err := model.NewPredictor(1)
			require.NoError(t, err)
			test(t, p)
		})
	}
}

func allValid(truth *graph.Node) *graph.Node {
	return nn.Of(truth).Slice(1, 0, 1).FullLike(1).Node()
}

func TestOneGraphMatchesPyTorchAtTwoSizes(t *testing.T) {
	if testing.Short() {
		t.Skip("39 million parameters are slow under emulation and the race detector")
	}
	golden, err := safetensors.Read("testdata/golden.safetensors")
	require.NoError(t, err)
	for name, build := range map[string]func(*graph.Graph) Flows{"flownets": FlowNetS, "flownetc": FlowNetC} {
		g := graph.New()
		inputs := []*graph.Node{g.Input("frame1", tensor.Float32, 1, 3, 128, 128), g.Input("frame2", tensor.Float32, 1, 3, 128, 128), g.Input("target", tensor.Float32, 1, 2, 128, 128)}
		flows := build(g)(inputs[0], inputs[1])
		loss := MultiScaleLoss(g, flows, inputs[2])
		gradients, err := autodiff.Grad(loss, g.Params()...)
		require.NoError(t, err)
		for _, p := range g.Params() {
			size := 0.1
			if p.Dims() > 1 {
				size = math.Sqrt(6 / float64(p.Shape()[1:].TotalSize()))
			}
			testkit.Hashed(p.Value().Data().([]float32), p.Name(), size)
		}
		m, err := exec.New(g)
		require.NoError(t, err)
		for _, size := range [][3]int{{1, 64, 64}, {2, 37, 83}} {
			feed := exec.Feed{}
			for _, in := range inputs {
				shape := tensor.Shape{size[0], in.Shape()[1], size[1], size[2]}
				feed[in] = testkit.Tensor(testkit.Hashed(make([]float32, shape.TotalSize()), in.Name(), 1), shape...)
			}
			got, err := m.Run(context.Background(), feed, append(gradients, flows[0], loss)...)
			require.NoError(t, err)
			want := func(part string) []float64 { return golden.Tensors[fmt.Sprint(name, "/", size[1], "/", part)].Values() }
			testkit.Close(t, want("flow"), got[len(gradients)].Float32s(), 1e-4, name, size)
			testkit.Close(t, want("loss"), testkit.Values(t, got[len(gradients)+1]), 1e-4, name, size)
			for i, p := range g.Params() {
				var miss, length float64
				for j, w := range want(p.Name()) {
					miss, length = math.Hypot(miss, w-float64(got[i].Float32s()[j*(got[i].Size()/64+1)])), math.Hypot(length, w)
				}
				require.Less(t, miss, 1e-2*length, "%s %v %s", name, size, p.Name())
			}
		}
	}
}

func TestTrainingHasTheSameBitsOnAnyNumberOfThreads(t *testing.T) {
	eachModel(t, All[:3], func(t *testing.T, fresh *Predictor) {
		model := fresh.Model
		var first []uint32
		for _, threads := range []int{1, 2, 13} {
			p, err := model.NewPredictor(1)
			require.NoError(t, err)
			truth := p.Graph.Input("truth", tensor.Float32, 1, 2, model.Side, model.Side)
			o, err := optim.Minimise(p.Network.Loss(p.Frame1, p.Frame2, truth, allValid(truth)), model.Optimiser)
			require.NoError(t, err)
			feed := exec.Feed{p.Frame1: testkit.Random[float32](1, 2, 3, 70, 90), p.Frame2: testkit.Random[float32](2, 2, 3, 70, 90), truth: testkit.Random[float32](3, 2, 2, 70, 90)}
			testkit.WithThreads(threads, func() {
				for range 2 {
					_, err := p.machine.Run(context.Background(), feed, o.Step)
					require.NoError(t, err)
				}
			})
			var sums []uint32
			for _, param := range p.Graph.Params() {
				sums = append(sums, crc32.ChecksumIEEE(param.Value().(*tensor.Dense).Raw))
			}
			if first == nil {
				first = sums
			}
			require.Equal(t, first, sums, "%s on %d threads", model.Name, threads)
		}
	})
}

func TestTheDefaultModelsGradients(t *testing.T) {
	if testing.Short() {
		t.Skip("a whole network in float64 is slow under emulation and the race detector")
	}
	g := graph.New()
	image := func(name string, channels int) *graph.Node { return g.Input(name, tensor.Float32, 1, channels, 32, 32) }
	truth := image("truth", 2)
	gradcheck.Test(t, All[0].New(g).Loss(image("frame1", 3), image("frame2", 3), truth, allValid(truth)), gradcheck.Options{})
}
