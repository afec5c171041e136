package nodes_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	. "github.com/eddy/eddy/nodes"
)

// eachNorm gives the norms of a tensor of shape [4, 33, 65], and for each the set of elements that element i shares its statistics with.
func eachNorm(t *testing.T, test func(t *testing.T, norm func(g *graph.Graph, x *Node) *Node, setOf func(i int) int)) {
	t.Run("layer", func(t *testing.T) {
		test(t, func(g *graph.Graph, x *Node) *Node { return g.Try(LayerNorm(x, 1, NormOptions{})) }, func(i int) int { return i / 65 })
	})
	t.Run("layer on two axes", func(t *testing.T) {
		test(t, func(g *graph.Graph, x *Node) *Node { return g.Try(LayerNorm(x, 2, NormOptions{})) }, func(i int) int { return i / 65 / 33 })
	})
	t.Run("group", func(t *testing.T) {
		test(t, func(g *graph.Graph, x *Node) *Node { return g.Try(GroupNorm(x, 3, NormOptions{})) }, func(i int) int { return i / 65 / 11 })
	})
	t.Run("batch", func(t *testing.T) {
		test(t, func(g *graph.Graph, x *Node) *Node {
			mean, variance := g.Leaf(graph.State, "mean", graph.Zeros, x.Dtype(), 33), g.Leaf(graph.State, "variance", graph.Fill(1), x.Dtype(), 33)
			return g.Try(BatchNorm(x, mean, variance, BatchNormOptions{}))
		}, func(i int) int { return i / 65 % 33 })
	})
}

func TestTheNormOfAConstantIsExactlyZero(t *testing.T) {
	eachNorm(t, func(t *testing.T, norm func(*graph.Graph, *Node) *Node, _ func(int) int) {
		for _, constant := range []float64{1000.1, -0.3, 123456.7, 1e9} {
			g := graph.New()
			y := eval(t, norm(g, g.Leaf(graph.Input, "x", graph.Fill(constant), tensor.Float32, 4, 33, 65)))
			require.Equal(t, [2]float64{}, [2]float64{slices.Min(y), slices.Max(y)}, constant)
		}
	})
}

func TestALargeMeanCostsANormNoAccuracy(t *testing.T) {
	eachNorm(t, func(t *testing.T, norm func(*graph.Graph, *Node) *Node, setOf func(int) int) {
		data, seed := testkit.Noise[float32](1, 4*33*65), testkit.Noise[float32](2, 4*33*65)
		for i := range data {
			data[i] += 10000
		}
		means := func(term func(i int) float64) func(i int) float64 {
			sums, counts := map[int]float64{}, map[int]float64{}
			for i := range data {
				sums[setOf(i)] += term(i)
				counts[setOf(i)]++
			}
			return func(i int) float64 { return sums[setOf(i)] / counts[setOf(i)] }
		}
		mean := means(func(i int) float64 { return float64(data[i]) })
		variance := means(func(i int) float64 { return math.Pow(float64(data[i])-mean(i), 2) })
		deviation := func(i int) float64 { return math.Sqrt(variance(i) + 1e-5) }
		standard := func(i int) float64 { return (float64(data[i]) - mean(i)) / deviation(i) }
		meanSeed := means(func(i int) float64 { return float64(seed[i]) })
		meanProduct := means(func(i int) float64 { return float64(seed[i]) * standard(i) })
		var want, wantGradient []float64
		for i := range data {
			want = append(want, standard(i))
			wantGradient = append(wantGradient, (float64(seed[i])-meanSeed(i)-standard(i)*meanProduct(i))/deviation(i))
		}

		g := graph.New()
		x := g.InputOf("x", testkit.Tensor(data, 4, 33, 65))
		y := norm(g, x)
		gradients, err := autodiff.VJP([]*Node{y}, []*Node{g.Const(testkit.Tensor(seed, 4, 33, 65))}, []*Node{x})
		require.NoError(t, err)
		testkit.Close(t, want, eval(t, y), 1e-5)
		testkit.Close(t, wantGradient, eval(t, gradients[0]), 1e-5)
	})
}

func TestNormaliseNeitherOverflowsNorVanishes(t *testing.T) {
	for _, scale := range []float32{1e-30, 1, 1e30} {
		g := graph.New()
		y := g.Try(Normalise(g.InputOf("x", testkit.Tensor([]float32{3 * scale, -4 * scale}, 2)), 0, 0))
		testkit.Close(t, []float64{0.6, -0.8}, eval(t, y), 1e-6, scale)
	}
	g := graph.New()
	y := g.Try(Normalise(g.InputOf("x", testkit.Tensor([]float32{0, 0, 0, 3}, 2, 2)), 1, 16))
	testkit.Close(t, []float64{0, 0, 0, 0.6}, eval(t, y), 1e-6)
}
