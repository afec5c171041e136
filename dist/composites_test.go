package dist

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

func TestOnlyBatchNormalisationAddsSumsOverTheRanks(t *testing.T) {
	const ofTheMean = 3 // its sum, its count, and the sum's gradient
	flatten := nn.Func(func(x *graph.Node) (*graph.Node, error) { return nodes.Reshape(x, 2, -1) })
	for name, c := range map[string]struct {
		layer nn.Layer
		sums  int
	}{
		"batch": {&nn.BatchNorm{Name: "norm"}, 8},
		"group": {&nn.GroupNorm{Name: "norm", Groups: 2}, 0},
		"layer, after a reshape to the batch's size": {nn.Sequential{flatten, &nn.LayerNorm{Name: "norm"}}, 0},
	} {
		g := graph.New()
		x := g.Input("x", tensor.Float32, 2, 4, 3, 3)
		loss := g.Expr(g.Try(nodes.Mean(c.layer.Apply(x), nodes.ReduceOptions{})))
		sums, inputs := newSummer(&World{size: 2}), []*graph.Expr{g.Expr(x)}
		whole, err := overWholeBatch(loss, inputs, share{own: 0.5}, sums)
		require.NoError(t, err)
		_, err = autodiff.Gradients(whole[loss], inputs)
		require.NoError(t, err)
		require.Equal(t, ofTheMean+c.sums, sums.count, name)
	}
}
