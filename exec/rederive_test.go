package exec_test

import (
	"fmt"
	"hash"
	"testing"

	"github.com/chewxy/hm"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/internal/testkit"
)

// gradFunc is gorgonia.Grad or autodiff.Grad.
type gradFunc func(cost *G.Node, wrt ...*G.Node) G.Nodes

// Each program differentiates several times, and returns the gradients.
var repeatedGrads = map[string]func(grad gradFunc, x, a, b, c *G.Node) G.Nodes{
	"layer by layer, as in a stacked autoencoder": func(grad gradFunc, x, a, b, c *G.Node) (all G.Nodes) {
		for _, w := range []*G.Node{a, b, c} {
			hidden := must(G.Sigmoid(must(G.Mul(x, w))))
			rebuilt := must(G.Mul(hidden, must(G.Transpose(w))))
			all = append(all, grad(must(G.Mean(must(G.Square(must(G.Sub(rebuilt, x)))))), w)...)
			x = hidden
		}
		return all
	},
	"the top first": func(grad gradFunc, x, a, b, _ *G.Node) G.Nodes {
		hidden := must(G.Tanh(must(G.Mul(x, a))))
		top := grad(must(G.Mean(must(G.Mul(hidden, b)))), b)
		return append(top, grad(must(G.Mean(must(G.HadamardProd(hidden, must(G.Sin(hidden)))))), a)...)
	},
	"a cost inside a later one": func(grad gradFunc, x, a, b, _ *G.Node) G.Nodes {
		first := must(G.Mean(must(G.Tanh(must(G.Mul(x, a))))))
		gradients := grad(first, a)
		return append(gradients, grad(must(G.Add(first, must(G.Mul(first, must(G.Sum(must(G.Log2(must(G.Square(b)))))))))), b)...)
	},
	"a cost inside an earlier one": func(grad gradFunc, x, a, b, _ *G.Node) G.Nodes {
		inner := must(G.Mean(must(G.Tanh(must(G.Mul(x, a))))))
		gradients := grad(must(G.Mul(inner, must(G.Sum(must(G.Square(b)))))), b)
		return append(gradients, grad(inner, a)...)
	},
	"one input under two costs": func(grad gradFunc, x, a, b, _ *G.Node) G.Nodes {
		gradients := grad(must(G.Mean(must(G.Tanh(must(G.Mul(x, a)))))), a)
		return append(gradients, grad(must(G.Mean(must(G.Square(must(G.Mul(a, b)))))), a)...)
	},
	"a gradient penalty": func(grad gradFunc, x, a, _, _ *G.Node) G.Nodes {
		slope := grad(must(G.Mean(must(G.Tanh(must(G.Mul(x, a)))))), x)
		return append(slope, grad(must(G.Sum(must(G.Square(slope[0])))), a)...)
	},
	"differences of differences": func(grad gradFunc, _, a, b, c *G.Node) G.Nodes {
		shared := must(G.Sum(must(G.HadamardProd(a, b))))
		inner := must(G.Sub(must(G.Sin(shared)), must(G.Mul(shared, must(G.Sum(c))))))
		return grad(must(G.Sub(must(G.Square(shared)), inner)), a, b, c)
	},
}

func TestGorgoniasGradMoreThanOnce(t *testing.T) {
	for name, program := range repeatedGrads {
		t.Run(name, func(t *testing.T) {
			run := func(grad gradFunc) (all []float64) {
				g := G.NewGraph()
				matrix := func(seed uint64) *G.Node { return variableOf(g, fmt.Sprint(seed), testkit.Random[float64](seed, 3, 3)) }
				gradients := program(grad, matrix(1), matrix(2), matrix(3), matrix(4))
				runOnce(t, exec.NewVM(g))
				for _, gradient := range gradients {
					all = append(all, testkit.Values(t, gradient.Value())...)
				}
				return all
			}
			want := run(func(cost *G.Node, wrt ...*G.Node) G.Nodes {
				gradients, err := autodiff.Grad(cost, wrt...)
				require.NoError(t, err)
				return gradients
			})
			testkit.Close(t, want, run(func(cost *G.Node, wrt ...*G.Node) G.Nodes { return differentiate(t, cost, wrt...) }), 1e-12)
		})
	}
}

func TestBackpropagateFromSeveralOutputs(t *testing.T) {
	onBoth(t, func(t *testing.T, machine newMachine) {
		g := G.NewGraph()
		x := vectorOf(g, "x", 1, 2)
		shared := must(G.Square(x))
		outputs := G.Nodes{must(G.Square(shared)), must(G.Cube(shared))}
		gradients, err := G.Backpropagate(outputs, G.Nodes{vectorOf(g, "u", 1, 1), vectorOf(g, "v", 10, 10)}, G.Nodes{x})
		require.NoError(t, err)
		runOnce(t, machine(g))
		require.Equal(t, []float64{4 + 60, 32 + 1920}, gradients[0].Value().Data())
	})
}

func TestBackpropagateFromAnOutputUnderAnother(t *testing.T) {
	g := G.NewGraph()
	x := vectorOf(g, "x", 1, 2)
	square := must(G.Square(x))
	gradients, err := G.Backpropagate(G.Nodes{square, must(G.Square(square))}, G.Nodes{vectorOf(g, "u", 10, 10), vectorOf(g, "v", 1, 1)}, G.Nodes{x})
	require.NoError(t, err)
	runOnce(t, exec.NewVM(g))
	require.Equal(t, []float64{20 + 4, 40 + 32}, gradients[0].Value().Data())
}

// product multiplies two vectors. With four arguments it is its own gradient: it takes (a, b, grad,
// an Iop), returns the gradient of a, and writes that of b into the Iop.
type product struct{ arity int }

func (p product) Arity() int { return p.arity }
func (p product) Type() hm.Type {
	types := make([]hm.Type, p.arity+1)
	for i := range types {
		types[i] = hm.TypeVariable('a')
	}
	return hm.NewFnType(types...)
}
func (product) InferShape(in ...G.DimSizer) (tensor.Shape, error) {
	return in[0].(tensor.Shape).Clone(), nil
}
func (product) ReturnsPtr() bool        { return false }
func (product) CallsExtern() bool       { return false }
func (product) OverwritesInput() int    { return -1 }
func (p product) WriteHash(h hash.Hash) { _, _ = fmt.Fprint(h, p) }
func (p product) Hashcode() uint32      { return uint32(p.arity) }
func (p product) String() string        { return fmt.Sprint("product", p.arity) }
func (product) DiffWRT(int) []bool      { return []bool{true, true} }

func (p product) Do(in ...G.Value) (G.Value, error) {
	if p.arity == 2 {
		return tensor.Mul(in[0], in[1])
	}
	gradientOfA, err := tensor.Mul(in[1], in[2])
	if err != nil {
		return nil, err
	}
	_, err = tensor.Mul(in[0], in[2], tensor.WithReuse(in[3].(tensor.Tensor)))
	return gradientOfA, err
}

func (product) SymDiff(in G.Nodes, _, grad *G.Node) (G.Nodes, error) {
	b := in[1]
	gradientOfB := G.NewUniqueNode(G.WithType(b.Type()), G.WithShape(b.Shape()...), G.WithChildren(G.Nodes{b}), G.In(b.Graph()), G.WithOp(G.Iop{}))
	gradientOfA, err := G.ApplyOp(product{4}, in[0], b, grad, gradientOfB)
	return G.Nodes{gradientOfA, gradientOfB}, err
}

func TestAGradientWrittenIntoAnIop(t *testing.T) {
	g := G.NewGraph()
	a, b := vectorOf(g, "a", 2, 3), vectorOf(g, "b", 5, 7)
	differentiate(t, must(G.Sum(must(G.ApplyOp(product{2}, a, b)))), a, b)
	runOnce(t, exec.NewVM(g, G.BindDualValues(a, b)))
	require.Equal(t, []float64{5, 7}, gradientOf(t, a).Data())
	require.Equal(t, []float64{2, 3}, gradientOf(t, b).Data())
	require.Equal(t, []float64{5, 7}, b.Value().Data())
}
