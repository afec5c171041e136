package exec_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// layers draws a smooth network on images with enough channels for loops, epilogues and views to be worth making.
type layers struct {
	*rapid.T
	*graph.Graph
	made []*graph.Node
}

func (l *layers) int(lo, hi int) int { return rapid.IntRange(lo, hi).Draw(l.T, "int") }

// pick favours the latest node.
func (l *layers) pick() *graph.Node {
	return l.made[max(l.int(0, len(l.made)-1), l.int(0, len(l.made)-1))]
}

func (l *layers) next() *graph.Node {
	x, name := l.pick(), fmt.Sprint("layer", len(l.made))
	shape := ir.Shape(x.Shape())
	alike := slices.DeleteFunc(slices.Clone(l.made), func(n *graph.Node) bool { return !n.Shape().Eq(x.Shape()) })
	other, axis := alike[l.int(0, len(alike)-1)], l.int(0, 3)
	meanAlong := func(x *graph.Node, axes ...int) *graph.Node {
		return l.Try(nodes.Mean(x, nodes.ReduceOptions{Axes: axes, Keep: true}))
	}
	switch l.int(0, 12) {
	case 0:
		return l.Try(nodes.Tanh((&nn.Conv2D{Name: name, Out: 16 * l.int(1, 2), Kernel: 3, Padding: 1}).Apply(x)))
	case 1:
		return (&nn.Conv2D{Name: name, Out: shape[1], Kernel: 1}).Apply(x)
	case 2:
		return l.Try(nodes.Mul(l.Try(nodes.Sigmoid(x)), other))
	case 3:
		return l.Try(nodes.Sub(x, meanAlong(other, axis)))
	case 4:
		return l.Try(nodes.Add(x, meanAlong(other, 2, 3)))
	case 5:
		if shape[1] > 48 {
			return l.Try(nodes.Slice(x, 1, 16, 48))
		}
		return l.Try(nodes.Concat(1, x, l.Try(nodes.Sin(other))))
	case 6: // The parts change places.
		cut := shape[axis] / 2
		return l.Try(nodes.Concat(axis, l.Try(nodes.Tanh(l.Try(nodes.Slice(x, axis, cut, nodes.End)))), l.Try(nodes.Slice(other, axis, 0, cut))))
	case 7: // The slices overlap.
		sum := l.Try(nodes.Add(l.Try(nodes.Slice(x, axis, 1, nodes.End)), l.Try(nodes.Slice(x, axis, 0, -1))))
		return l.Try(nodes.Concat(axis, sum, l.Try(nodes.Slice(x, axis, 0, 1))))
	case 8:
		return (&nn.GroupNorm{Name: name, Groups: 4}).Apply(x)
	case 9:
		return (&nn.LayerNorm{Name: name, Axes: l.int(1, 3), Epsilon: 0.1}).Apply(x)
	case 10:
		return l.Try(nodes.BatchNorm(x, l.Leaf(graph.Frozen, name+"/mean", graph.Zeros, x.Dtype(), shape[1]),
			l.Leaf(graph.Frozen, name+"/variance", graph.Fill(1), x.Dtype(), shape[1]), nodes.BatchNormOptions{}))
	case 11:
		groups := l.Try(nodes.Reshape(x, shape[0], 4, -1))
		return l.Try(nodes.Reshape(l.Try(nodes.Sub(l.Try(nodes.Sin(groups)), meanAlong(groups, 2))), shape...))
	}
	// Attention between the rows of each image, with the heads on axis 1.
	queries := l.Try(nodes.Transpose(l.Try(nodes.Tanh(l.Try(nodes.Transpose(x, 0, 2, 1, 3)))), 0, 2, 1, 3))
	scores := l.Try(nodes.Tanh(l.Try(nodes.MatMul(queries, l.Try(nodes.Transpose(other, 0, 1, 3, 2))))))
	return l.Try(nodes.Scale(l.Try(nodes.MatMul(scores, x)), 0.2))
}

// A machine that stops at a NaN neither fuses nor makes views, so it is the reference.
func TestFusionAndViewsChangeNoResult(t *testing.T) {
	var plans strings.Builder
	networks := 0
	rapid.Check(t, func(t *rapid.T) {
		networks++
		l := &layers{T: t, Graph: graph.New()}
		dtype, tolerance := tensor.Float64, 1e-9
		if l.int(0, 1) == 1 {
			dtype, tolerance = tensor.Float32, 2e-3
		}
		x := l.Leaf(graph.Input, "x", graph.Normal(1), dtype, 2, 16, l.int(2, 5), 4*l.int(1, 5))
		l.made = append(l.made, x)
		for range l.int(2, 7) {
			l.On([]string{"", "", "cpu", "gpu", "own"}[l.int(0, 4)], func() { l.made = append(l.made, l.next()) })
		}
		y := l.made[len(l.made)-1]
		loss := l.Try(nodes.Sum(l.Try(nodes.Sin(y)), nodes.ReduceOptions{}))
		require.NoError(t, l.Err())
		fetch := []*graph.Node{y, l.pick()}
		if l.int(0, 3) > 0 {
			gradients, err := autodiff.Grad(loss, append(l.Params(), x)...)
			require.NoError(t, err)
			fetch = append(fetch, gradients...)
		}
		run := func(threads int, options ...exec.Option) (values [][]float64) {
			m, err := exec.New(l.Graph, append(options, exec.WithDevices(&remote{name: "gpu"}, delegate{}))...)
			require.NoError(t, err)
			defer func() { require.NoError(t, m.Close()) }()
			if len(options) == 0 && threads == 1 {
				require.NoError(t, m.Explain(&plans, nil, fetch...))
			}
			testkit.WithThreads(threads, func() {
				results, err := m.Run(context.Background(), nil, fetch...)
				require.NoError(t, err)
				for _, result := range results {
					values = append(values, testkit.Values(t, result))
				}
			})
			return values
		}
		fused := run(1)
		for i, want := range run(1, exec.StopAtNaN()) {
			testkit.Close(t, want, fused[i], tolerance, i)
		}
		require.Equal(t, fused, run(5))
	})
	if networks < 100 { // A short run may miss a kind of fusion by chance.
		return
	}
	for _, made := range []string{"= view(", "= assembly(", "= extract(", "= embed_sum(", "= conv+", "= matmul+"} {
		require.True(t, strings.Contains(plans.String(), made), "no plan had %s", made)
	}
}

// delegate is the least that a device of one's own can be: it accepts everything, and has the CPU evaluate one dense result.
type delegate struct{}

func (delegate) Name() string                                    { return "own" }
func (delegate) Compile(r device.Request) (device.Kernel, error) { return r, nil }
func (d delegate) NewStream() (device.Stream, error)             { return d, nil }
func (delegate) Wait() error                                     { return nil }
func (delegate) Close() error                                    { return nil }

func (delegate) Launch(k device.Kernel, call device.Call) error {
	r := k.(device.Request)
	operands := make([]ir.Tensor, len(r.Operands))
	for i, t := range r.Operands {
		operands[i] = ir.Tensor{Type: t, Data: call.Operands[i].Bytes()}
	}
	return cpu.EvaluateInto(ir.Tensor{Type: r.Result, Data: call.Results[0].Bytes()}, r.Primitive, operands...)
}
