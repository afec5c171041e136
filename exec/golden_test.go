package exec_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"
	"gotest.tools/v3/golden"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// explained is a model's run, forward and backward, as the machine plans it.
type explained struct {
	program string // after the last pass, without the nodes' names
	kernels []string
}

// explainGradients fetches the model's result, and the gradients of its input and of all its parameters. The seed is
// an input, or with summed that of a sum of the result. Images are held channels-last, so the edges need no transposition.
func explainGradients(t *testing.T, shape []int, summed bool, model func(g *graph.Graph, x *graph.Node) *graph.Node) explained {
	g := graph.New()
	held := g.Leaf(graph.Input, "x", graph.Normal(1), tensor.Float32, shape...)
	var y *graph.Node
	if len(shape) == 4 {
		y = g.Try(nodes.Transpose(model(g, g.Try(nodes.Transpose(held, 0, 3, 1, 2))), 0, 2, 3, 1))
	} else {
		y = model(g, held)
	}
	require.NoError(t, g.Err())
	wrt := append(g.Params(), held)
	gradients, err := autodiff.VJP([]*graph.Node{y}, []*graph.Node{g.Leaf(graph.Input, "seed", graph.Normal(1), tensor.Float32, y.Shape()...)}, wrt)
	if summed {
		y = g.Try(nodes.Sum(y, nodes.ReduceOptions{}))
		gradients, err = autodiff.Grad(y, wrt...)
	}
	require.NoError(t, err)
	m, err := exec.New(g)
	require.NoError(t, err)
	defer func() { require.NoError(t, m.Close()) }()

	var text strings.Builder
	require.NoError(t, m.Explain(&text, nil, append(gradients, y)...))
	_, last, _ := strings.CutLast(text.String(), "== ")
	_, last, _ = strings.Cut(last, "\n")
	last, _, _ = strings.Cut(last, "\npartition")
	placement, err := m.Placement(nil, append(gradients, y)...)
	require.NoError(t, err)
	return explained{regexp.MustCompile(`  # .*`).ReplaceAllString(last, ""), placement.Partitions[0].Ops}
}

func count(kernels []string, name string) int {
	return len(slices.DeleteFunc(slices.Clone(kernels), func(kernel string) bool { return kernel != name }))
}

// After a change that is meant, go test ./exec -run Golden -update writes the dumps again.
func TestGoldenPrograms(t *testing.T) {
	conv := func(name string, out int) *nn.Conv2D { return &nn.Conv2D{Name: name, Out: out, Kernel: 3, Padding: 1} }
	leaky := func(g *graph.Graph, x *graph.Node) *graph.Node { return g.Try(nodes.LeakyReLU(x, 0.1)) }
	for name, c := range map[string]struct {
		shape       []int
		mostKernels int
		model       func(g *graph.Graph, x *graph.Node) *graph.Node
	}{
		"layer_norm": {[]int{8, 16, 64}, 4, func(_ *graph.Graph, x *graph.Node) *graph.Node {
			return (&nn.LayerNorm{Name: "norm"}).Apply(x)
		}},
		"batch_norm_relu": {[]int{4, 12, 12, 32}, 5, func(g *graph.Graph, x *graph.Node) *graph.Node {
			return g.Try(nodes.ReLU((&nn.BatchNorm{Name: "norm"}).Apply(x)))
		}},
		"conv_group_norm_conv": {[]int{2, 12, 12, 16}, 11, func(_ *graph.Graph, x *graph.Node) *graph.Node {
			return conv("b", 16).Apply((&nn.GroupNorm{Name: "norm", Groups: 4}).Apply(conv("a", 32).Apply(x)))
		}},
		"groups_by_reshaping": {[]int{2, 12, 12, 16}, 12, func(g *graph.Graph, x *graph.Node) *graph.Node {
			groups := g.Try(nodes.Reshape(conv("a", 32).Apply(x), 2, 4, -1))
			centred := g.Try(nodes.Sub(groups, g.Try(nodes.Mean(groups, nodes.ReduceOptions{Axes: []int{2}, Keep: true}))))
			return conv("b", 16).Apply(g.Try(nodes.Reshape(centred, 2, 32, 12, 12)))
		}},
		"skip_connection": {[]int{2, 12, 12, 16}, 15, func(g *graph.Graph, x *graph.Node) *graph.Node {
			skip := leaky(g, conv("a", 32).Apply(x))
			return conv("c", 16).Apply(g.Try(nodes.Concat(1, skip, leaky(g, conv("b", 16).Apply(skip)))))
		}},
		"linear_on_three_axes": {[]int{8, 4, 32}, 5, func(g *graph.Graph, x *graph.Node) *graph.Node {
			return g.Try(nodes.Tanh((&nn.Linear{Name: "linear", Out: 64}).Apply(x)))
		}},
		"slices": {[]int{4, 8, 64}, 6, func(g *graph.Graph, x *graph.Node) *graph.Node {
			state := g.Try(nodes.Slice(x, 0, 0, 1))
			for step := 1; step < 4; step++ {
				state = g.Try(nodes.Tanh(g.Try(nodes.Add(state, g.Try(nodes.Slice(x, 0, step, step+1))))))
			}
			return state
		}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, summed := range []bool{true, false} {
				run := explainGradients(t, c.shape, summed, c.model)
				require.LessOrEqual(t, len(run.kernels), c.mostKernels, run.program)
				for _, copying := range []string{"transpose", "crop", "embed"} {
					require.Zero(t, count(run.kernels, copying), run.program)
				}
				if !summed {
					golden.Assert(t, run.program, "programs/"+name+".txt")
				}
			}
		})
	}
}
