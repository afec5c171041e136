package exec_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/internal/testkit"
)

// randomCosts builds three costs on shared nodes. Each has a weight of its own, and may also depend on the others' weights.
func randomCosts(random *rand.Rand) (costs, weights G.Nodes) {
	g := G.NewGraph()
	for i := range 3 {
		weights = append(weights, variableOf(g, fmt.Sprint("w", i), testkit.Random[float64](random.Uint64(), 2, 2)))
	}
	pool := G.Nodes{variableOf(g, "x", testkit.Random[float64](random.Uint64(), 2, 2))}
	unary := []func(*G.Node) (*G.Node, error){G.Tanh, G.Sin, G.Neg, G.Square}
	binary := []func(a, b *G.Node) (*G.Node, error){G.Add, G.Sub, G.HadamardProd, G.Mul}
	combine := func(a *G.Node, others G.Nodes) *G.Node {
		return must(binary[random.IntN(len(binary))](a, others[random.IntN(len(others))]))
	}
	for _, w := range weights {
		y := combine(w, pool)
		for range random.IntN(4) {
			pool = append(pool, y)
			y = combine(must(unary[random.IntN(len(unary))](y)), pool)
		}
		pool = append(pool, y)
		cost := must(G.Mean(y))
		if len(costs) > 0 && random.IntN(2) == 0 {
			cost = combine(cost, costs)
		}
		costs = append(costs, cost)
	}
	return costs, weights
}

// requireGradient compares the gradient that a weight holds with that of autodiff.
func requireGradient(t *testing.T, cost, weight *G.Node, seed uint64) {
	gradients, err := autodiff.Grad(cost, weight)
	require.NoError(t, err)
	want, err := exec.Eval(gradients[0], nil)
	require.NoError(t, err)
	testkit.Close(t, want.Float64s(), testkit.Values(t, gradientOf(t, weight)), 1e-10, "seed", seed, weight)
}

func TestRandomProgramsThatCallGradForEachWeight(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		costs, weights := randomCosts(random)
		for _, i := range random.Perm(len(costs)) {
			differentiate(t, costs[i], weights[i])
		}
		require.NoError(t, exec.NewVM(costs[0].Graph(), G.BindDualValues(weights...)).RunAll(), "seed %d", seed)
		for i := range costs {
			requireGradient(t, costs[i], weights[i], seed)
		}
	}
}

func TestRandomProgramsThatCallGradOnASumOfCosts(t *testing.T) {
	for seed := range uint64(100) {
		costs, weights := randomCosts(rand.New(rand.NewPCG(seed, 0)))
		total := must(G.Sub(must(G.Add(costs[0], costs[1])), costs[2]))
		differentiate(t, total, weights...)
		require.NoError(t, exec.NewVM(total.Graph(), G.BindDualValues(weights...)).RunAll(), "seed %d", seed)
		for _, w := range weights {
			requireGradient(t, total, w, seed)
		}
	}
}
