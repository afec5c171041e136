package nn_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

func TestBuildingGoesOnAfterAFailureAndKeepsTheFirstError(t *testing.T) {
	for name, use := range map[string]func(g *graph.Graph, x *graph.Node){
		"a length": func(g *graph.Graph, x *graph.Node) {
			g.Param("w", graph.He, x.Dtype(), 8, x.Shape()[1], 3, 3)
		},
		"the last length": func(g *graph.Graph, x *graph.Node) {
			g.Try(nodes.Reshape(x, -1, x.Shape()[x.Dims()-1]))
		},
		"a division by a length": func(g *graph.Graph, x *graph.Node) {
			g.Try(nodes.Reshape(x, 64/x.Shape()[3], x.Shape()[1:].TotalSize()))
		},
		"a parameter's value": func(g *graph.Graph, _ *graph.Node) {
			g.Param("x", graph.Zeros, tensor.Float64, 2).Value().Data().([]float64)[0] = 1
		},
		"a layer's parameters": func(g *graph.Graph, x *graph.Node) {
			linear, norm := &nn.Linear{Out: 2}, &nn.BatchNorm{Name: "norm"}
			nn.Sequential{linear, norm}.Apply(x)
			g.Try(nodes.Reshape(linear.Bias, linear.Weight.Shape()[0]))
			require.ErrorContains(t, g.Freeze(norm.RunningMean, norm.Weight), "reshape")
		},
		"Gorgonia's constructors": func(g *graph.Graph, x *graph.Node) {
			w := g.Param("w", graph.He, tensor.Float32, 4, 4)
			g.Try(gorgonia.Mul(x, w))
			g.Try(gorgonia.Add(w, x))
			g.Try(gorgonia.Rectify(x))
			g.Try(gorgonia.Mean(x))
			g.Try(gorgonia.Conv2d(x, w, tensor.Shape{3, 3}, []int{1, 1}, []int{1, 1}, []int{1, 1}))
			g.Try(gorgonia.MaxPool2D(x, tensor.Shape{2, 2}, []int{0, 0}, []int{2, 2}))
			g.Try(gorgonia.SoftMax(x))
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := graph.New()
			failed := g.Try(nodes.Reshape(g.Input("x", tensor.Float32, 1, 3, 8, 8), 5))
			use(g, nn.ReLU().Apply(failed))
			require.ErrorContains(t, g.Err(), "reshape: the 192 elements")
		})
	}
}

func TestInitialisersRefuseWhatTheTypeCannotHold(t *testing.T) {
	for want, add := range map[string]func(g *graph.Graph){
		"0.5 is no uint8":        func(g *graph.Graph) { g.Leaf(graph.State, "x", graph.Fill(0.5), tensor.Uint8, 2) },
		"1e+300 is no float32":   func(g *graph.Graph) { g.Param("x", graph.Fill(1e300), tensor.Float32, 2) },
		"out of range for uint8": func(g *graph.Graph) { g.Leaf(graph.State, "x", graph.Uniform(300, 400), tensor.Uint8, 2) },
		"out of range for float32": func(g *graph.Graph) {
			g.Param("x", graph.From(tensor.New(tensor.WithBacking([]float64{1, 1e300}))), tensor.Float32, 2)
		},
	} {
		g := graph.New()
		add(g)
		require.ErrorContains(t, g.Err(), want)
	}
}
