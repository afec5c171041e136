package optim_test

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

// descend takes steps on the sum of x·(a⁴ + b²), and returns a and then b.
func descend(t *testing.T, dtype tensor.Dtype, options func(a, b *graph.Node) optim.Options, xs ...float64) []float64 {
	g := graph.New()
	a, b := g.Param("a", graph.From(testkit.Tensor([]float64{1, -2}, 2)), dtype, 2), g.Param("b", graph.Fill(3), dtype)
	x := g.Input("x", tensor.Float64, 1)
	bowl := g.Try(nodes.Add(g.Try(nodes.Square(g.Try(nodes.Square(a)))), g.Try(nodes.Square(b))))
	o, err := optim.Minimise(g.Try(nodes.Sum(g.Try(nodes.Mul(bowl, g.Try(nodes.Cast(x, dtype)))), nodes.ReduceOptions{})), options(a, b))
	require.NoError(t, err)
	m, err := exec.New(g)
	require.NoError(t, err)
	for _, value := range xs {
		_, err := m.Run(context.Background(), exec.Feed{x: testkit.Tensor([]float64{value}, 1)}, o.Step)
		require.NoError(t, err)
	}
	return append(testkit.Values(t, a.Value()), testkit.Values(t, b.Value())...)
}

func always(o optim.Options) func(a, b *graph.Node) optim.Options {
	return func(_, _ *graph.Node) optim.Options { return o }
}

// The values are PyTorch 2.14's, in float64, after five steps with x = 1, 2, -1, 0.5, 1.
func TestMethodsMatchPyTorch(t *testing.T) {
	for name, c := range map[string]struct {
		options optim.Options
		want    []float64
	}{
		"sgd":         {optim.Options{Method: optim.SGD{}, Rate: 0.01, Decay: 0.1}, []float64{0.8684448056711, -1.234657812989, 2.579123982243}},
		"momentum":    {optim.Options{Method: optim.SGD{Momentum: 0.9}, Rate: 0.01}, []float64{0.6277364508941, 0.5059186349752, 1.8185081472}},
		"nesterov":    {optim.Options{Method: optim.SGD{Momentum: 0.9, Nesterov: true}, Rate: 0.01, Decay: 0.1}, []float64{0.5631936400793, 0.3453043995131, 1.538843359319}},
		"adam":        {optim.Options{Rate: 0.1, Decay: 0.5}, []float64{0.6206021205689, -1.643931481723, 2.637615457501}},
		"adamw":       {optim.Options{Method: optim.AdamW{Beta1: 0.8, Beta2: 0.9, Epsilon: 0.5}, Rate: 0.1, Decay: 0.5}, []float64{0.5000251066863, -1.247280967836, 2.035825623221}},
		"no momentum": {optim.Options{Method: optim.Adam{Beta1: optim.NoMomentum}, Rate: 0.1}, []float64{0.7389622967115, -1.72745603639, 2.722058129216}},
		"clip norm":   {optim.Options{Rate: 0.1, ClipNorm: 20}, []float64{0.6633322519414, -1.676523085581, 2.689302984743}},
		"clip value":  {optim.Options{Method: optim.SGD{}, Rate: 0.01, ClipValue: 10}, []float64{0.8725608382134, -1.7, 2.742}},
	} {
		testkit.Close(t, c.want, descend(t, tensor.Float64, always(c.options), 1, 2, -1, 0.5, 1), 1e-11, name)
		testkit.Close(t, c.want, descend(t, tensor.Float32, always(c.options), 1, 2, -1, 0.5, 1), 1e-6, name)
	}
}

func TestGroupsAndFrozenParameters(t *testing.T) {
	for want, options := range map[[3]float64]func(a, b *graph.Node) optim.Options{
		{0.96, -1.68, 1.5}: func(_, b *graph.Node) optim.Options {
			return optim.Options{Method: optim.SGD{}, Rate: 0.01, Groups: []optim.Group{{Params: []*graph.Node{b}, Rate: 0.1, Decay: 1}}}
		},
		{1, -2, 1.8}: func(_, b *graph.Node) optim.Options {
			return optim.Options{Method: optim.SGD{}, Groups: []optim.Group{{Params: []*graph.Node{b}, Rate: 0.1}}}
		},
		{0.96, -1.68, 3}: func(_, b *graph.Node) optim.Options {
			require.NoError(t, graph.Wrap(b.Graph()).Freeze(b))
			return optim.Options{Method: optim.SGD{}, Rate: 0.01}
		},
	} {
		testkit.Close(t, want[:], descend(t, tensor.Float64, options, 1), 1e-12)
	}
}

func TestAccumulationEqualsALargerBatch(t *testing.T) {
	o := optim.Options{Rate: 0.1, ClipNorm: 20, Schedule: optim.LinearDecay(3)}
	want := descend(t, tensor.Float64, always(o), 2, -1)
	o.Accumulate = 3
	testkit.Close(t, want, descend(t, tensor.Float64, always(o), 1, 2, 3, 0, -4, 1, 99, 99), 1e-12)
}

func TestSchedules(t *testing.T) {
	for name, c := range map[string]struct {
		schedule optim.Schedule
		want     []float64
	}{
		"warm-up":    {optim.WarmUp(4), []float64{0.25, 0.5, 0.75, 1, 1}},
		"linear":     {optim.LinearDecay(2), []float64{1, 0.5, 0, 0}},
		"cosine":     {optim.CosineDecay(3), []float64{1, 0.75, 0.25, 0, 0}},
		"step":       {optim.StepDecay(2, 0.1), []float64{1, 1, 0.1, 0.1, 0.01}},
		"milestones": {optim.Milestones(0.5, 1, 3), []float64{1, 0.5, 0.5, 0.25}},
		"product":    {optim.WarmUp(2).Times(optim.LinearDecay(4)), []float64{0.5, 0.75, 0.5}},
	} {
		g := graph.New()
		x := g.Param("x", graph.Zeros, tensor.Float64)
		o, err := optim.Minimise(g.Try(nodes.Scale(x, 3)), optim.Options{Method: optim.SGD{}, Rate: 2, Schedule: c.schedule})
		require.NoError(t, err)
		m, err := exec.New(g)
		require.NoError(t, err)
		position := 0.0
		for step, factor := range c.want {
			got, err := m.Run(context.Background(), nil, o.Step, o.Factor, o.Steps, o.GradNorm, x)
			require.NoError(t, err)
			for i, want := range []float64{0, factor, float64(step), 3, position} {
				testkit.Close(t, []float64{want}, testkit.Values(t, got[i]), 1e-12, name, step, i)
			}
			position -= 6 * factor
		}
	}
}

func TestTwoOptimisersShareAGraph(t *testing.T) {
	g := graph.New()
	x := g.Param("x", graph.Fill(1), tensor.Float32)
	for range 3 {
		_, err := optim.Minimise(x, optim.Options{Rate: 1})
		require.NoError(t, err)
	}
	require.Len(t, g.Leaves(graph.OptimiserState), 9)
}

func TestBadOptions(t *testing.T) {
	g := graph.New()
	x := g.Param("x", graph.Zeros, tensor.Float32)
	for want, o := range map[string]optim.Options{
		"factor must be finite":   {Rate: 1, Schedule: optim.StepDecay(1, -1)},
		"Rate must be positive":   {},
		"they are 1 and NaN":      {Rate: 1, Decay: math.NaN()},
		"cannot be negative":      {Rate: 1, ClipNorm: -1},
		"betas must be":           {Rate: 1, Method: optim.AdamW{Beta2: 1}},
		"momentum cannot be 0":    {Rate: 1, Method: optim.SGD{Nesterov: true}},
		"length must be positive": {Rate: 1, Schedule: optim.WarmUp(0)},
		"listed twice":            {Groups: []optim.Group{{Params: []*graph.Node{x, x}, Rate: 1}}},
	} {
		_, err := optim.Minimise(x, o)
		require.ErrorContains(t, err, want)
	}
}
