package graph_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
)

// stockModel builds on x with Gorgonia's API alone. Each weight's value follows from its shape.
type stockModel func(x *G.Node, weight func(shape ...int) *G.Node) *G.Node

func (model stockModel) build(shape ...int) (x, y *G.Node) {
	g := G.NewGraph()
	x = G.NodeFromAny(g, testkit.Random[float64](0, shape...), G.WithName("x"))
	return x, model(x, func(shape ...int) *G.Node {
		return G.NodeFromAny(g, testkit.Random[float64](1, shape...), G.WithName(fmt.Sprint("w", len(g.AllNodes()))))
	})
}

func reshaped(x *G.Node, shape ...int) *G.Node { return must(G.Reshape(x, shape)) }

func convolved(x *G.Node, weight func(...int) *G.Node) *G.Node {
	ones := []int{1, 1}
	x = must(G.Conv2d(x, weight(4, x.Shape()[1], 3, 3), tensor.Shape{3, 3}, ones, ones, ones))
	x, _, _, _, err := G.BatchNorm(x, weight(1, 4, 1, 1), weight(1, 4, 1, 1), 0.1, 1e-5)
	return must(G.MaxPool2D(must(G.Rectify(must(x, err))), tensor.Shape{2, 2}, []int{0, 0}, []int{2, 2}))
}

var stockModels = map[string]stockModel{
	"convnet": func(x *G.Node, weight func(...int) *G.Node) *G.Node {
		batch := x.Shape()[0]
		x = reshaped(convolved(reshaped(x, batch, 1, 4, 6), weight), batch, 24)
		return must(G.SoftMax(must(G.BroadcastAdd(must(G.Mul(x, weight(24, 3))), weight(3), nil, []byte{0}))))
	},
	"a layer at each time step": func(x *G.Node, weight func(...int) *G.Node) *G.Node {
		batch := x.Shape()[0]
		return reshaped(must(G.Tanh(must(G.Mul(reshaped(x, batch*4, 6), weight(6, 2))))), batch, 4, 2)
	},
	"time before the batch": func(x *G.Node, weight func(...int) *G.Node) *G.Node {
		batch := x.Shape()[0]
		return reshaped(must(G.Mul(reshaped(must(G.Transpose(x, 1, 0, 2)), 4*batch, 6), weight(6, 6))), 4, batch, 6)
	},
	"broadcasts of the samples": func(x *G.Node, _ func(...int) *G.Node) *G.Node {
		centred := must(G.BroadcastSub(x, must(G.Mean(x, 2)), nil, []byte{2}))
		return must(G.BroadcastHadamardDiv(centred, must(G.Sum(must(G.Square(x)), 1, 2)), nil, []byte{1, 2}))
	},
	"rows of three": func(x *G.Node, _ func(...int) *G.Node) *G.Node { return reshaped(x, x.Shape()[0]*8, 3) },
}

func TestAGorgoniaModelFollowsTheBatchThatIsFed(t *testing.T) {
	for name, model := range stockModels {
		for _, sizes := range [][2]int{{3, 5}, {3, 1}, {4, 8}, {6, 4}, {1, 2}} {
			built, fed := sizes[0], sizes[1]
			t.Run(fmt.Sprintf("%s, %d to %d", name, built, fed), func(t *testing.T) {
				batch, rebuilt := model.build(fed, 4, 6)
				want, err := exec.Eval(rebuilt, nil)
				require.NoError(t, err)
				x, y := model.build(built, 4, 6)
				got, err := exec.Eval(y, exec.Feed{x: batch.Value()})
				require.NoError(t, err)
				require.Equal(t, []int(want.Shape()), []int(got.Shape()))
				require.Equal(t, want.Data(), got.Data())
			})
		}
	}
}

func TestGorgoniasGradientsFollowTheImageSizeToo(t *testing.T) {
	gradient := func(built []int, feed *tensor.Dense) []float64 {
		var filters *G.Node
		x, y := stockModel(func(x *G.Node, weight func(...int) *G.Node) *G.Node {
			y := convolved(x, weight)
			filters = x.Graph().Inputs()[1]
			return y
		}).build(built...)
		gradients, err := G.Grad(must(G.Mean(must(G.Sin(y)))), filters)
		require.NoError(t, err)
		value, err := exec.Eval(gradients[0], exec.Feed{x: feed})
		require.NoError(t, err)
		return value.Float64s()
	}
	feed := testkit.Random[float64](2, 5, 2, 6, 8)
	require.Equal(t, gradient(feed.Shape(), feed), gradient([]int{2, 2, 4, 4}, feed))
}

func TestWhatCannotFollowTheBatchIsAnError(t *testing.T) {
	x := graph.New().Input("x", tensor.Float64, 12)
	_, err := exec.Eval(reshaped(x, 3, 4), exec.Feed{x: testkit.Random[float64](1, 24)})
	require.ErrorContains(t, err, "does not tell what [24] should become")

	x = graph.New().Input("x", tensor.Float64, 4, 3)
	y, _, _, _, err := G.BatchNorm(x, nil, nil, 0.1, 1e-5)
	require.NoError(t, err)
	_, err = exec.Eval(y, exec.Feed{x: testkit.Random[float64](1, 1, 3)})
	require.ErrorContains(t, err, "fixes the batch size")
}
