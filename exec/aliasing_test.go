package exec_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

// onEachDevice runs a test on the CPU, and on a device with memory of its own.
func onEachDevice(t *testing.T, test func(t *testing.T, options ...exec.Option)) {
	t.Run("cpu", func(t *testing.T) { test(t) })
	t.Run("remote", func(t *testing.T) { test(t, exec.On("gpu"), exec.WithDevices(&remote{name: "gpu"})) })
}

// twoWeights minimises sum(a) + sum(b × x) by SGD at the rate 0.5, from a = 1 and b = 0.
type twoWeights struct {
	*graph.Graph
	*exec.Machine
	a, b, x, step *graph.Node
	aTensor       *tensor.Dense
}

func newTwoWeights(t *testing.T, options ...exec.Option) twoWeights {
	g := graph.New()
	n := twoWeights{Graph: g, x: g.InputOf("x", testkit.Tensor([]float64{3, 3, 3, 3}, 4))}
	n.a, n.b = g.Param("a", graph.Fill(1), tensor.Float64, 4), g.Param("b", graph.Zeros, tensor.Float64, 4)
	n.aTensor = n.a.Value().(*tensor.Dense)
	sum := func(x *graph.Node) *graph.Node { return g.Try(nodes.Sum(x, nodes.ReduceOptions{})) }
	sgd, err := optim.Minimise(g.Try(nodes.Add(sum(g.Try(nodes.Mul(n.b, n.x))), sum(n.a))), optim.Options{Method: optim.SGD{}, Rate: 0.5})
	require.NoError(t, err)
	n.step = sgd.Step
	n.Machine, err = exec.New(g, options...)
	require.NoError(t, err)
	return n
}

func TestAnInputThatSharesAParametersMemoryActsAsACopy(t *testing.T) {
	for name, share := range map[string]func(twoWeights) exec.Feed{
		"its tensor": func(n twoWeights) exec.Feed { return exec.Feed{n.x: n.aTensor} },
		"its value":  func(n twoWeights) exec.Feed { return exec.Feed{n.x: n.a.Value()} },
		"a view": func(n twoWeights) exec.Feed {
			view, err := n.aTensor.Slice(G.S(2))
			require.NoError(t, err)
			require.NoError(t, view.Reshape(1))
			return exec.Feed{n.x: view}
		},
		"bound by Let": func(n twoWeights) exec.Feed {
			require.NoError(t, G.Let(n.x, n.a.Value()))
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEachDevice(t, func(t *testing.T, options ...exec.Option) {
				n := newTwoWeights(t, options...)
				for _, want := range [][2]float64{{0.5, -0.5}, {0, -0.75}, {-0.5, -0.75}} {
					run(t, n.Machine, share(n), n.step)
					require.Equal(t, want, [2]float64{testkit.Values(t, n.a.Value())[3], testkit.Values(t, n.b.Value())[3]})
				}
			})
		})
	}
}

func TestAnUpdatedParameterMayShareItsMemoryWithNoOther(t *testing.T) {
	onEachDevice(t, func(t *testing.T, options ...exec.Option) {
		for _, start := range []int{0, 3} { // wholly, and by one element
			n, memory := newTwoWeights(t, options...), []float64{1, 2, 3, 4, 5, 6, 7}
			require.NoError(t, G.Let(n.a, testkit.Tensor(memory[:4], 4)))
			require.NoError(t, G.Let(n.b, testkit.Tensor(memory[start:][:4], 4)))
			_, err := n.Run(background, nil, n.step)
			require.Regexp(t, `parameter "[ab]" is updated in place, but shares its memory with parameter "[ab]"`, err)
			require.Equal(t, []float64{1, 2, 3, 4, 5, 6, 7}, memory)
		}
	})
}

func TestParametersThatAreOnlyReadStayTied(t *testing.T) {
	onEachDevice(t, func(t *testing.T, options ...exec.Option) {
		n := newTwoWeights(t, options...)
		tied := testkit.Tensor([]float64{1, 2, 3, 4}, 4)
		require.NoError(t, G.Let(n.a, tied))
		require.NoError(t, G.Let(n.b, tied))
		product := n.Try(nodes.Mul(n.a, n.b))
		run(t, n.Machine, nil, product)
		n.a.Value().Data().([]float64)[0] = 5
		require.Equal(t, []float64{25, 4, 9, 16}, run(t, n.Machine, nil, product)[0].Data())
	})
}

func TestAResultMayShareItsMemoryWithNothingInTheRun(t *testing.T) {
	onEachDevice(t, func(t *testing.T, options ...exec.Option) {
		n := newTwoWeights(t, options...)
		sum, product := n.Try(nodes.Add(n.a, n.x)), n.Try(nodes.Mul(n.a, n.x))
		memory := make([]float64, 7)
		first, last := testkit.Tensor(memory[:4], 4), testkit.Tensor(memory[3:], 4)
		require.ErrorContains(t, n.RunInto(background, nil, exec.Into{sum: n.aTensor}), "shares memory")
		require.ErrorContains(t, n.RunInto(background, nil, exec.Into{sum: first, product: last}), "shares memory")
		require.ErrorContains(t, n.RunInto(background, exec.Feed{n.x: first}, exec.Into{sum: last}), "shares memory")

		fetched := run(t, n.Machine, exec.Feed{n.x: first}, n.a, n.x)
		fetched[0].Float64s()[0], fetched[1].Float64s()[0] = 9, 9
		require.Equal(t, []float64{1, 1, 1, 1}, run(t, n.Machine, exec.Feed{n.x: first}, sum)[0].Data())
	})
}
