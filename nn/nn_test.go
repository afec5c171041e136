package nn_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
)

func TestLayersNameAndShareTheirParameters(t *testing.T) {
	g := graph.New()
	model := nn.Sequential{
		&nn.Conv2D{Name: "down", Out: 6, Kernel: 3, Stride: 2, Padding: 1, Groups: 2}, &nn.BatchNorm{Name: "bn"}, nn.LeakyReLU(0.1),
		&nn.Conv2D{Name: "up", Out: 4, Kernel: 2, Stride: 2, Transposed: true, NoBias: true}, &nn.GroupNorm{Name: "gn", Groups: 2},
		nn.AvgPool(4), nn.Flatten(), &nn.LayerNorm{Name: "ln"}, &nn.Linear{Name: "head", Out: 5},
	}
	model.Apply(g.Input("first", tensor.Float64, 2, 4, 8, 8))
	require.Equal(t, tensor.Shape{3, 5}, model.Apply(g.Input("second", tensor.Float64, 3, 4, 8, 8)).Shape())
	require.NoError(t, g.Err())
	var got []string
	for _, leaf := range g.Leaves(graph.Parameter, graph.State) {
		got = append(got, fmt.Sprint(leaf.Name(), []int(leaf.Shape())))
	}
	require.Equal(t, []string{
		"down.weight[6 2 3 3]", "down.bias[6]", "bn.running_mean[6]", "bn.running_var[6]", "bn.weight[6]", "bn.bias[6]",
		"up.weight[6 4 2 2]", "gn.weight[4]", "gn.bias[4]", "ln.weight[16]", "ln.bias[16]", "head.weight[5 16]", "head.bias[5]",
	}, got)
}

func TestTheFirstErrorReachesTheEnd(t *testing.T) {
	for want, layer := range map[string]nn.Layer{
		`parameter "fine.weight": every input and parameter needs a name of its own`:    &nn.Conv2D{Name: "fine", Out: 3, Kernel: 1},
		`layer "big": conv2d: a kernel of 9`:                                            &nn.Conv2D{Name: "big", Out: 3, Kernel: 9},
		`layer "odd": 2 groups do not divide 3 channels`:                                &nn.Conv2D{Name: "odd", Out: 4, Kernel: 1, Groups: 2},
		`layer "bare": Out, Kernel and any Groups must be positive, but are 3, 0 and 0`: &nn.Conv2D{Name: "bare", Out: 3},
		"layer 1 of a Sequential is nil":                                                nil,
		`layer "empty": Out must be positive`:                                           &nn.Linear{Name: "empty"},
		`layer "deep": it needs at least 5 axes`:                                        &nn.LayerNorm{Name: "deep", Axes: 5},
		"needs a Name":                                                                  nn.Func(func(x *graph.Node) (*graph.Node, error) { return new(nn.BatchNorm).Apply(x), nil }),
	} {
		g := graph.New()
		y := nn.Sequential{&nn.Conv2D{Name: "fine", Out: 3, Kernel: 1}, layer, nn.ReLU(), &nn.Linear{Name: "last", Out: 2}}.Apply(g.Input("x", tensor.Float32, 1, 2, 4, 4))
		require.ErrorContains(t, g.Err(), want)
		require.Equal(t, 1, strings.Count(g.Err().Error(), "(at "), "the error names its calls once")
		require.ErrorContains(t, g.Err(), "nn_test.go:")
		_, err := exec.Eval(y, nil)
		require.ErrorContains(t, err, want)
	}
}
