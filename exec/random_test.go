package exec_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nodes"
)

// Every tensor of a random graph has this shape, so that any op can follow any other.
const side = 3

var cube = []int{side, side, side, side}

type index = [4]int

// field is a tensor for the naive evaluator.
type field [side * side * side * side]float64

// at is 0 outside.
func (f *field) at(i index) float64 {
	if slices.Min(i[:]) < 0 || slices.Max(i[:]) >= side {
		return 0
	}
	return f[((i[0]*side+i[1])*side+i[2])*side+i[3]]
}

func (f *field) along(i index, axis int) (line []float64) {
	for i[axis] = range side {
		line = append(line, f.at(i))
	}
	return line
}

func total(values []float64, each func(float64) float64) (sum float64) {
	for _, v := range values {
		sum += each(v)
	}
	return sum
}

func same(v float64) float64 { return v }

// operation is an op on two tensors and an axis, with its definition for one element.
type operation struct {
	ours, theirs func(a, b *G.Node, axis int) *G.Node
	define       func(a, b *field, axis int, i index) float64
}

var must = G.Must

func pointwise(ours, theirs func(*G.Node) (*G.Node, error), define func(float64) float64) operation {
	return operation{
		func(a, _ *G.Node, _ int) *G.Node { return must(ours(a)) }, func(a, _ *G.Node, _ int) *G.Node { return must(theirs(a)) },
		func(a, _ *field, _ int, i index) float64 { return define(a.at(i)) },
	}
}

func pairwise(ours, theirs func(a, b *G.Node) (*G.Node, error), define func(x, y float64) float64) operation {
	return operation{
		func(a, b *G.Node, _ int) *G.Node { return must(ours(a, b)) }, func(a, b *G.Node, _ int) *G.Node { return must(theirs(a, b)) },
		func(a, b *field, _ int, i index) float64 { return define(a.at(i), b.at(i)) },
	}
}

var operations = []operation{
	pointwise(nodes.Tanh, G.Tanh, math.Tanh),
	pointwise(nodes.Sin, G.Sin, math.Sin),
	pointwise(nodes.ReLU, G.Rectify, func(x float64) float64 { return max(x, 0) }),
	pairwise(nodes.Add, G.Add, func(x, y float64) float64 { return x + y }),
	pairwise(nodes.Sub, G.Sub, func(x, y float64) float64 { return x - y }),
	pairwise(nodes.Mul, G.HadamardProd, func(x, y float64) float64 { return x * y }),
	{ // a convolution with a bias, squashed
		func(a, b *G.Node, _ int) *G.Node {
			bias := must(nodes.Mean(b, nodes.ReduceOptions{Axes: []int{1, 2, 3}}))
			return must(nodes.Tanh(must(nodes.LeakyReLU(must(nodes.Conv2D(a, b, bias, nodes.ConvOptions{Padding: [2]int{1, 1}})), 0.5))))
		},
		func(a, b *G.Node, _ int) *G.Node {
			y := must(G.Conv2d(a, b, tensor.Shape{side, side}, []int{1, 1}, []int{1, 1}, []int{1, 1}))
			bias := must(G.Reshape(must(G.Mean(b, 1, 2, 3)), tensor.Shape{1, side, 1, 1}))
			return must(G.Tanh(must(G.LeakyRelu(must(G.BroadcastAdd(y, bias, nil, []byte{0, 2, 3})), 0.5))))
		},
		func(a, b *field, _ int, i index) (sum float64) {
			for tap := range side * side * side {
				c, y, x := tap/side/side, tap/side%side, tap%side
				sum += b.at(index{i[1], c, y, x}) * (a.at(index{i[0], c, i[2] + y - 1, i[3] + x - 1}) + 1.0/(side*side*side))
			}
			return math.Tanh(max(sum, sum/2))
		},
	},
	{ // a minus b's mean along the axis
		func(a, b *G.Node, axis int) *G.Node {
			return must(nodes.Sub(a, must(nodes.Mean(b, nodes.ReduceOptions{Axes: []int{axis}, Keep: true}))))
		},
		func(a, b *G.Node, axis int) *G.Node {
			return must(G.BroadcastSub(a, must(G.Mean(b, axis)), nil, []byte{byte(axis)}))
		},
		func(a, b *field, axis int, i index) float64 { return a.at(i) - total(b.along(i, axis), same)/side },
	},
	{
		func(a, _ *G.Node, axis int) *G.Node { return must(nodes.Softmax(a, axis)) },
		func(a, _ *G.Node, axis int) *G.Node { return must(G.SoftMax(a, axis)) },
		func(a, _ *field, axis int, i index) float64 {
			return math.Exp(a.at(i)) / total(a.along(i, axis), math.Exp)
		},
	},
	{
		func(a, _ *G.Node, axis int) *G.Node { return must(nodes.Transpose(a, orders[axis]...)) },
		func(a, _ *G.Node, axis int) *G.Node { return must(G.Transpose(a, orders[axis]...)) },
		func(a, _ *field, axis int, i index) float64 {
			var from index
			for to, source := range orders[axis] {
				from[source] = i[to]
			}
			return a.at(from)
		},
	},
	{ // the end of a, then the start of b
		func(a, b *G.Node, axis int) *G.Node {
			return must(nodes.Slice(must(nodes.Concat(axis, a, b)), axis, 2, 2+side))
		},
		func(a, b *G.Node, axis int) *G.Node {
			return must(G.Slice(must(G.Concat(axis, a, b)), append(make([]tensor.Slice, axis), G.S(2, 2+side))...))
		},
		func(a, b *field, axis int, i index) float64 {
			return append(a.along(i, axis), b.along(i, axis)...)[2+i[axis]]
		},
	},
	{
		func(a, _ *G.Node, _ int) *G.Node {
			return must(nodes.MaxPool2D(a, nodes.PoolOptions{Kernel: [2]int{1, 3}, Stride: [2]int{1, 1}, PadMode: nodes.PadSame}))
		},
		func(a, _ *G.Node, _ int) *G.Node {
			return must(G.MaxPool2D(a, tensor.Shape{1, 3}, []int{0, 1}, []int{1, 1}))
		},
		func(a, _ *field, _ int, i index) float64 {
			return slices.Max(a.along(i, 3)[max(i[3]-1, 0):min(i[3]+2, side)])
		},
	},
}

var orders = [][]int{{0, 2, 3, 1}, {0, 3, 1, 2}, {1, 0, 2, 3}, {3, 2, 0, 1}}

type instruction struct{ operation, a, b, axis int }

// interpret gives every value of a program.
func interpret(program []instruction, values []field) []field {
	for _, in := range program {
		var result field
		for at := range result {
			result[at] = operations[in.operation].define(&values[in.a], &values[in.b], in.axis, index{at / side / side / side, at / side / side % side, at / side % side, at % side})
		}
		values = append(values, result)
	}
	return values
}

func TestRandomGraphsMatchANaiveEvaluator(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const inputs, h = 2, 1e-7
		g, upTo := graph.New(), func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "n") }
		var all []*G.Node
		var point, direction, ahead, behind [inputs]field
		for i := range inputs {
			point[i], direction[i] = field(testkit.Noise[float64](uint64(i), len(field{}))), field(testkit.Noise[float64](uint64(9+i), len(field{})))
			for j, x := range point[i] {
				ahead[i][j], behind[i][j] = x+h*direction[i][j], x-h*direction[i][j]
			}
			all = append(all, g.InputOf(fmt.Sprint(i), testkit.Tensor(point[i][:], cube...)))
		}
		program, used := make([]instruction, 1+upTo(14)), map[instruction]bool{}
		for i := range program {
			in := instruction{upTo(len(operations)), len(all) - 1 - upTo(len(all)), upTo(len(all)), upTo(4)}
			build := operations[in.operation].ours
			if kind := (instruction{operation: in.operation, a: in.a}); upTo(2) == 1 && !used[kind] { // Gorgonia may merge the same op on the same node
				build, used[kind] = operations[in.operation].theirs, true
			}
			program[i], all = in, append(all, build(all[in.a], all[in.b], in.axis))
		}
		cost := must(nodes.Sum(must(nodes.Sin(must(nodes.Concat(0, all...)))), nodes.ReduceOptions{}))
		gradients, err := autodiff.Grad(cost, all[:inputs]...)
		require.NoError(t, err)
		m, err := exec.New(g)
		require.NoError(t, err)

		picks := []int{len(all) - 1, upTo(len(all)), upTo(len(all))}
		results, err := m.Run(context.Background(), nil, all[picks[0]], all[picks[1]], all[picks[2]])
		require.NoError(t, err)
		want := interpret(program, point[:])
		for i, pick := range picks {
			testkit.Close(t, want[pick][:], results[i].Float64s(), 1e-10)
		}

		results, err = m.Run(context.Background(), nil, gradients...)
		require.NoError(t, err)
		var analytic, numeric float64
		after, before := interpret(program, ahead[:]), interpret(program, behind[:])
		for i := range after {
			for j := range after[i] {
				numeric += (math.Sin(after[i][j]) - math.Sin(before[i][j])) / (2 * h)
				if i < inputs {
					analytic += direction[i][j] * results[i].Float64s()[j]
				}
			}
		}
		testkit.Close(t, []float64{numeric}, []float64{analytic}, 1e-4)
	})
}
