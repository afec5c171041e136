package exec_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

func is[P ir.Primitive](p ir.Primitive) bool {
	_, ok := p.(P)
	return ok
}

func TestRandomPlacementsTrainAsTheCPUAloneDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		upTo := func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "n") }
		const leaves = 4
		program := make([]instruction, 1+upTo(16))
		for i := range program {
			program[i] = instruction{upTo(len(operations)), leaves + i - 1 - upTo(leaves+i), upTo(leaves + i), upTo(4)}
		}
		options := optim.Options{Method: []optim.Method{optim.Adam{Epsilon: 0.1}, optim.SGD{Momentum: 0.5}}[upTo(2)], Rate: 0.01, ClipNorm: float64(upTo(2)), Accumulate: upTo(3)}
		picks := []int{upTo(leaves + len(program)), upTo(leaves + len(program))}
		train := func(place func() string, with ...exec.Option) (seen []float64) {
			g := graph.New()
			var all []*graph.Node
			for i := range leaves {
				g.On(place(), func() {
					all = append(all, g.Leaf([]graph.Role{graph.Input, graph.Parameter, graph.Parameter, graph.Frozen}[i], fmt.Sprint(i), graph.Normal(1), tensor.Float64, cube...))
				})
			}
			for _, in := range program {
				g.On(place(), func() { all = append(all, operations[in.operation].ours(all[in.a], all[in.b], in.axis)) })
			}
			loss := must(nodes.Sum(must(nodes.Sin(must(nodes.Concat(0, all...)))), nodes.ReduceOptions{}))
			optimiser, err := optim.Minimise(loss, options)
			require.NoError(t, err)
			m, err := exec.New(g, with...)
			require.NoError(t, err)
			for step := range 6 {
				fetch := []*graph.Node{loss, all[picks[0]], optimiser.Step}
				if step == 3 {
					fetch = []*graph.Node{all[picks[1]]}
				}
				feed := exec.Feed{all[0]: testkit.Random[float64](uint64(step), cube...)}
				for _, result := range run(t, m, feed, fetch...) {
					seen = append(seen, testkit.Values(t, result)...)
				}
				placement, err := m.Placement(feed, fetch...)
				require.NoError(t, err)
				for i, part := range placement.Partitions[1:] { // neighbours could be joined
					require.NotEqual(t, placement.Partitions[i].Device, part.Device, "%v", placement)
				}
			}
			require.NoError(t, m.Close())
			for _, leaf := range g.Leaves(graph.Parameter, graph.OptimiserState) {
				seen = append(seen, testkit.Values(t, leaf.Value())...)
			}
			return seen
		}
		one, two := &remote{name: "one", delay: 100 * time.Microsecond}, &remote{name: "two", delay: 100 * time.Microsecond, declines: is[ir.Softmax]}
		got := train(func() string { return []string{"", "", "cpu", "one", "one", "two", "whole"}[upTo(7)] },
			exec.WithDevices(one, two, &compiler{name: "whole", declines: is[ir.MaxPool]}))
		testkit.Close(t, train(func() string { return "" }), got, 1e-9)
		require.Zero(t, one.held.Load()+one.handles.Load()+two.held.Load()+two.handles.Load())
	})
}

// meeting returns two functions, each of which fails unless the other is called meanwhile.
func meeting() (a, b func() error) {
	point := make(chan struct{})
	meet := func() error {
		select {
		case point <- struct{}{}:
		case <-point:
		case <-time.After(time.Minute):
			return errors.New("the other never came")
		}
		return nil
	}
	return meet, meet
}

func during(p ir.Primitive, f func() error) func(ir.Primitive) error {
	return func(running ir.Primitive) error {
		if running.Name() == p.Name() {
			return f()
		}
		return nil
	}
}

func TestIndependentPartitionsOverlap(t *testing.T) {
	for _, second := range []string{"two", "cpu"} {
		a, b := meeting()
		g := graph.New()
		x := g.InputOf("x", testkit.Tensor([]float64{0, 0}, 2))
		// The second branch is built before the first one's input, and the CPU both feeds and joins them.
		right := g.Try(nodes.Exp(x))
		if second == "cpu" {
			right = g.Try(graph.Apply(graph.Custom{
				Label: "meet", Shape: func(in []ir.Shape) (ir.Shape, error) { return in[0], nil },
				Forward: func(out graph.Array, _ []graph.Array) error { copy(out.Data, []float64{1, 1}); return b() },
			}, x))
		}
		left := g.Try(nodes.Cos(g.Try(nodes.Neg(x))))
		sum := g.Try(nodes.Add(left, right))
		require.NoError(t, errors.Join(g.Place("one", left), g.Place(second, right), g.Place("cpu", sum)))
		m, err := exec.New(g, exec.WithDevices(&remote{name: "one", before: during(ir.Cos, a)}, &remote{name: "two", before: during(ir.Exp, b)}))
		require.NoError(t, err)
		require.Equal(t, []float64{2, 2}, run(t, m, nil, sum)[0].Data())
	}
}

func devicesOf(p *exec.Placement) (names []string) {
	for _, part := range p.Partitions {
		names = append(names, part.Device)
	}
	return names
}

func TestNodesFollowTheirInputsAndGradientsTheirNodes(t *testing.T) {
	g := graph.New()
	x := g.InputOf("x", testkit.Random[float32](1, 1, 3, 8, 8))
	middle := g.Try(nodes.Tanh((&nn.Conv2D{Name: "a", Out: 4, Kernel: 3}).Apply(x)))
	loss := g.Try(nodes.Sum(g.Try(nodes.Mul((&nn.Conv2D{Name: "b", Out: 4, Kernel: 1}).Apply(middle), middle)), nodes.ReduceOptions{}))
	adam, err := optim.Minimise(loss, optim.Options{Rate: 0.1})
	require.NoError(t, err)
	gpu := &remote{name: "gpu"}
	m, err := exec.New(g, exec.WithDevices(gpu))
	require.NoError(t, err)
	run(t, m, nil, adam.Step)

	require.NoError(t, g.Place("gpu", middle)) // after the gradients were taken, and after a run
	placement, err := m.Placement(nil, adam.Step)
	require.NoError(t, err)
	require.Equal(t, []string{"cpu", "gpu", "cpu"}, devicesOf(placement))
	count := func(part int, op string) int {
		return strings.Count(" "+strings.Join(placement.Partitions[part].Ops, "  ")+" ", " "+op+" ")
	}
	require.Equal(t, []int{1, 1, 1, 1, 2, 2}, []int{count(0, "conv"), count(1, "conv"), count(1, "conv_weight"), count(2, "conv_weight"), count(1, "adam"), count(2, "adam")}, "%v", placement)
	images := slices.DeleteFunc(placement.Copies, func(c exec.Copy) bool { return c.Bytes <= 8 })
	require.Len(t, images, 2, "one layer's output goes up, and its gradient comes down: %v", placement)
}

func TestAValueIsCopiedOnceToEachDevice(t *testing.T) {
	g := graph.New()
	x := g.InputOf("x", testkit.Random[float32](1, 5))
	on := func(device string, n *graph.Node, err error) *graph.Node {
		require.NoError(t, errors.Join(err, g.Place(device, n)))
		return n
	}
	shared := on("one", must(nodes.Exp(x)), nil)
	y := shared
	for _, device := range []string{"two", "cpu", "two", "cpu"} {
		y = on(device, must(nodes.Mul(y, shared)), nil)
	}
	m, err := exec.New(g, exec.WithDevices(&remote{name: "one"}, &remote{name: "two"}))
	require.NoError(t, err)
	placement, err := m.Placement(nil, y, shared)
	require.NoError(t, err)
	require.Equal(t, []string{"one", "two", "cpu", "two", "cpu"}, devicesOf(placement))
	var ways []string
	for _, c := range placement.Copies {
		if strings.HasPrefix(c.Node, "exp") {
			ways = append(ways, c.From+">"+c.To)
		}
	}
	require.Equal(t, []string{"one>cpu", "cpu>two"}, ways)
}

func TestWhatADeviceDeclinesRunsOnTheCPU(t *testing.T) {
	want := newNetwork(t, nn.MaxPool(2))
	for reason, d := range map[string]exec.Option{
		"it has no max_pool": exec.WithDevices(&remote{name: "d", declines: is[ir.MaxPool]}),
		"it has no conv":     exec.WithDevices(&compiler{name: "d", declines: is[ir.Conv]}),
		"not today":          exec.WithDevices(&compiler{name: "d", refuses: true}),
	} {
		n := newNetwork(t, nn.MaxPool(2), d, exec.On("d"))
		testkit.Close(t, run(t, want.Machine, nil, want.y)[0].Float32s(), run(t, n.Machine, nil, n.y)[0].Float32s(), 1e-6)
		placement, err := n.Placement(nil, n.y)
		require.NoError(t, err)
		require.Equal(t, reason, placement.Declined[0].Reason)
		require.Regexp(t, `d declined \w+ .*machine_test.go:\d+.*, so the CPU runs it: `+reason, placement.String())

		strict := newNetwork(t, nn.MaxPool(2), d, exec.On("d"), exec.Strict())
		_, err = strict.Run(background, nil, strict.y)
		require.ErrorContains(t, err, "d declined: "+reason)
	}
}

func TestAnAbsentDeviceIsAnError(t *testing.T) {
	n := newNetwork(t, nn.MaxPool(2))
	_, err := exec.New(n.Graph, exec.On("abacus:1"))
	require.ErrorContains(t, err, `there is no device "abacus:1": the kinds in this program are [cpu`)
	require.NoError(t, n.Place("cpu:7", n.y))
	_, err = n.Run(background, nil, n.loss)
	require.Regexp(t, `machine_test.go:\d+.*, in layer "b": there is no device "cpu:7"`, err.Error())
}

func TestACompilerGetsItsSpanAsWrittenWithFrozenWeightsInside(t *testing.T) {
	g := graph.New()
	x := g.InputOf("x", testkit.Random[float32](1, 1, 3, 8, 8))
	var span *graph.Node
	g.On("npu", func() { span = nn.Sequential{&nn.Conv2D{Name: "a", Out: 4, Kernel: 3}, nn.ReLU()}.Apply(x) })
	y, weight := g.Try(nodes.Exp(span)), g.Params()[0]
	require.NoError(t, g.Freeze(weight))
	npu := &compiler{name: "npu"}
	m, err := exec.New(g, exec.WithDevices(npu))
	require.NoError(t, err)
	placement, err := m.Placement(nil, y)
	require.NoError(t, err)
	require.Equal(t, []exec.Partition{{Device: "npu", Ops: []string{"conv", "add", "gate"}}, {Device: "cpu", Ops: []string{"exp"}}}, placement.Partitions)
	before := run(t, m, nil, y)[0].Data()
	require.Len(t, npu.programs, 1)
	require.Equal(t, 2, strings.Count(npu.programs[0].String(), "= input("), "the image and the bias")

	clear(weight.Value().Data().([]float32))
	require.NotEqual(t, before, run(t, m, nil, y)[0].Data())
	require.Len(t, npu.programs, 2)
}

func TestThePlanAsDOT(t *testing.T) {
	g := graph.New()
	x := g.InputOf(`x" -> \N &lt;`, testkit.Random[float32](1, 5))
	y := g.Try(nodes.Softmax(g.Try(nodes.Exp(x)), 0))
	gradients, err := autodiff.VJP([]*graph.Node{y}, []*graph.Node{x}, []*graph.Node{x})
	require.NoError(t, err)
	m, err := exec.New(g, exec.On("gpu"), exec.WithDevices(&remote{name: "gpu", declines: is[ir.Softmax]}))
	require.NoError(t, err)
	placement, err := m.Placement(nil, gradients...)
	require.NoError(t, err)
	var text strings.Builder
	require.NoError(t, placement.WriteDOT(&text))
	for _, want := range []string{
		`label="input \"x\\\" -> \\\\N &amp;lt;\""`, `label="exp\nfloat32[5]", fillcolor=2`, `[style=bold]`,
		`label="softmax\nfloat32[5]\ndeclined by gpu: it has no softmax", fillcolor=1, color="/x11/red"`,
	} {
		require.Contains(t, text.String(), want)
	}
}
