package exec_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

var background = context.Background()

// network is a small convolutional model under training.
type network struct {
	*graph.Graph
	*exec.Machine
	x, y, loss, step *graph.Node
}

func newNetwork(t *testing.T, middle nn.Layer, options ...exec.Option) network {
	g := graph.New()
	n := network{Graph: g, x: g.InputOf("x", testkit.Random[float32](1, 2, 3, 16, 16))}
	n.y = nn.Sequential{&nn.Conv2D{Name: "a", Out: 16, Kernel: 3, Padding: 1}, nn.ReLU(), middle, &nn.Conv2D{Name: "b", Out: 4, Kernel: 3, Padding: 1}}.Apply(n.x)
	n.loss = g.Try(nodes.Norm(n.y, nodes.ReduceOptions{}))
	adam, err := optim.Minimise(n.loss, optim.Options{Rate: 0.01})
	require.NoError(t, err)
	n.step = adam.Step
	n.Machine, err = exec.New(g, options...)
	require.NoError(t, err)
	return n
}

func (n network) weights(t *testing.T) (all []float64) {
	for _, leaf := range n.Leaves(graph.Parameter, graph.OptimiserState) {
		all = append(all, testkit.Values(t, leaf.Value())...)
	}
	return all
}

func run(t require.TestingT, m *exec.Machine, feed exec.Feed, fetch ...*graph.Node) []*tensor.Dense {
	results, err := m.Run(background, feed, fetch...)
	require.NoError(t, err)
	return results
}

// hook is the identity, and calls f in the backward pass.
func hook(f func() error) nn.Layer {
	identity := graph.Custom{
		Label:   "hook",
		Shape:   func(in []ir.Shape) (ir.Shape, error) { return in[0], nil },
		Forward: func(out graph.Array, in []graph.Array) error { copy(out.Data, in[0].Data); return nil },
		Backward: func(result graph.Array, _ int, _ []graph.Array, grad graph.Array) error {
			copy(result.Data, grad.Data)
			return f()
		},
	}
	return nn.Func(func(x *graph.Node) (*graph.Node, error) { return graph.Apply(identity, x) })
}

func TestManyGoroutinesAtManySizes(t *testing.T) {
	n := newNetwork(t, nn.MaxPool(2))
	var feeds []exec.Feed
	var want []*tensor.Dense
	for i := range 6 {
		feeds = append(feeds, exec.Feed{n.x: testkit.Random[float32](uint64(i), 1+i%3, 3, 5+7*i, 40-3*i)})
		alone, err := exec.Eval(n.y, feeds[i])
		require.NoError(t, err)
		require.Equal(t, tensor.Shape{1 + i%3, 4, (5 + 7*i) / 2, (40 - 3*i) / 2}, alone.Shape())
		want = append(want, alone)
	}
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			for i := worker; i < worker+30; i++ {
				if got, err := n.Run(background, feeds[i%6], n.y); assert.NoError(t, err) {
					assert.Equal(t, want[i%6].Data(), got[0].Data())
				}
			}
		})
	}
	group.Wait()
}

func TestStepsTakeTurnsAndReadersSeeWholeOnes(t *testing.T) {
	serial, shared := newNetwork(t, nn.AvgPool(2)), newNetwork(t, nn.AvgPool(2))
	losses := map[any]bool{run(t, serial.Machine, nil, serial.loss)[0].Data(): true}
	for range 20 {
		run(t, serial.Machine, nil, serial.step)
		losses[run(t, serial.Machine, nil, serial.loss)[0].Data()] = true
	}
	require.Len(t, losses, 21, "inference follows each step")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 5 {
				_, err := shared.Run(background, nil, shared.step)
				assert.NoError(t, err)
				if got, err := shared.Run(background, nil, shared.loss); assert.NoError(t, err) {
					assert.Contains(t, losses, got[0].Data())
				}
			}
		})
	}
	group.Wait()
	require.Equal(t, serial.weights(t), shared.weights(t))
}

func TestARunThatStopsChangesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	for want, stop := range map[string]func() error{
		"context canceled": func() error { cancel(); return background.Err() },
		"machine_test.go":  func() error { return errors.New("no") },
		"out of cheese":    func() error { panic("out of cheese") },
	} {
		stopping := true
		n := newNetwork(t, hook(func() error {
			if stopping {
				return stop()
			}
			return nil
		}))
		before, own := n.weights(t), background
		if want == "context canceled" {
			own = ctx
		}
		_, err := n.Run(own, nil, n.step)
		require.ErrorContains(t, err, want)
		require.Equal(t, before, n.weights(t))
		stopping = false
		run(t, n.Machine, nil, n.step)
		require.NotEqual(t, before, n.weights(t))
	}
}

func TestASteadyStepAllocatesNoTensors(t *testing.T) {
	n := newNetwork(t, nn.MaxPool(2))
	feed, into := exec.Feed{n.x: testkit.Random[float32](1, 4, 3, 128, 128)}, exec.Into{n.step: nil, n.y: nil}
	require.NoError(t, n.RunInto(background, feed, into))
	y := into[n.y]
	const steps = 10
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range steps {
		require.NoError(t, n.RunInto(background, feed, into))
	}
	runtime.ReadMemStats(&after)
	require.Same(t, y, into[n.y])
	// The smallest image here has 256 KiB; what remains is bookkeeping, some of it for each core.
	require.Less(t, int(after.TotalAlloc-before.TotalAlloc)/steps, (16+4*runtime.GOMAXPROCS(0))<<10)
}

func TestSizesAreReadAtRunTime(t *testing.T) {
	g := graph.New()
	x, factor := g.Input("x", tensor.Float32, 1, 1, 2, 2), g.InputOf("factor", testkit.Tensor([]int32{1}, 1))
	size := g.Try(nodes.Mul(g.Try(nodes.Slice(g.Try(nodes.ShapeOf(x)), 0, 2, 4)), factor))
	y := g.Try(nodes.Interpolate(x, nodes.InterpolateOptions{SizeNode: size}))
	m, err := exec.New(g)
	require.NoError(t, err)
	image, value := testkit.Random[float32](1, 2, 1, 3, 4), []int32{0}
	feed := exec.Feed{x: image, factor: testkit.Tensor(value, 1)}
	for i := range 50 {
		value[0] = int32(1 + i*i%23)
		require.Equal(t, tensor.Shape{2, 1, 3 * int(value[0]), 4 * int(value[0])}, run(t, m, feed, y)[0].Shape())
	}
	value[0] = -1
	_, err = m.Run(background, feed, y)
	require.ErrorContains(t, err, "the output size must be from 1")
	value[0] = 200_000
	_, err = m.Run(background, feed, g.Try(nodes.Max(y, nodes.ReduceOptions{})))
	require.ErrorContains(t, err, "out of memory")
}

func TestResultsBelongToTheCaller(t *testing.T) {
	g := graph.New()
	a, b := g.Param("a", graph.Fill(1), tensor.Float64, 2), g.Param("b", graph.Fill(2), tensor.Float64, 2)
	swap := g.Try(nodes.Join(g.Try(nodes.Assign(a, b)), g.Try(nodes.Assign(b, a))))
	sum := g.Try(nodes.Add(a, b))
	m, err := exec.New(g)
	require.NoError(t, err)
	results := run(t, m, nil, swap, a, sum, sum, g.Try(nodes.Reshape(sum, 2, 1)))
	results[2].Float64s()[0] = 9
	for i, want := range [][]float64{{0}, {1, 1}, {9, 3}, {3, 3}, {3, 3}} {
		require.Equal(t, want, testkit.Values(t, results[i]))
	}
	require.Equal(t, [2]any{[]float64{2, 2}, []float64{1, 1}}, [2]any{a.Value().Data(), b.Value().Data()})
}

func TestBadRunsAreNamed(t *testing.T) {
	n := newNetwork(t, nn.MaxPool(2))
	unfed, stranger := n.Input("unfed", tensor.Float32, 2), graph.New().Input("x", tensor.Float32, 2)
	image, negated, weight := testkit.Random[float32](1, 2, 3, 16, 16), n.Try(nodes.Neg(n.x)), n.Params()[0]
	for want, c := range map[string]struct {
		feed exec.Feed
		into exec.Into
	}{
		`input "unfed" has no value`:        {nil, exec.Into{unfed: nil}},
		"another graph":                     {nil, exec.Into{stranger: nil}},
		"no node to fetch":                  {nil, nil},
		"can be fed":                        {exec.Feed{n.y: image}, exec.Into{n.loss: nil}},
		"there is no value":                 {exec.Feed{n.x: (*tensor.Dense)(nil)}, exec.Into{n.y: nil}},
		"but its value is float64":          {exec.Feed{n.x: testkit.Random[float64](1, 2, 3, 16, 16)}, exec.Into{n.y: nil}},
		"but its value is float32[3 16 16]": {exec.Feed{n.x: testkit.Random[float32](1, 3, 16, 16)}, exec.Into{n.y: nil}},
		"has 4 channels":                    {exec.Feed{n.x: testkit.Random[float32](1, 2, 4, 16, 16)}, exec.Into{n.y: nil}},
		"needs a contiguous tensor":         {nil, exec.Into{n.y: image}},
		"shares memory":                     {exec.Feed{n.x: image}, exec.Into{negated: image}},
		"is updated in place":               {exec.Feed{weight: weight.Value()}, exec.Into{n.step: nil}},
		"only a parameter or an input":      {nil, exec.Into{n.Try(nodes.Assign(negated, n.x)): nil}},
	} {
		require.ErrorContains(t, n.RunInto(background, c.feed, c.into), want)
	}
}

func TestStopAtNaNNamesTheNodeAndItsLine(t *testing.T) {
	var line int
	n := newNetwork(t, nn.Func(func(x *graph.Node) (*graph.Node, error) {
		_, _, line, _ = runtime.Caller(0)
		return nodes.Sqrt(x) // of a ReLU's zeros, where its gradient is infinite
	}), exec.StopAtNaN())
	before := n.weights(t)
	run(t, n.Machine, nil, n.loss)
	_, err := n.Run(background, nil, n.step)
	require.ErrorIs(t, err, exec.ErrNotFinite)
	require.Regexp(t, fmt.Sprintf(`in the gradient of sqrt \(node \d+\) built at \S*machine_test.go:%d, called from `, line+1), err.Error())
	require.Equal(t, before, n.weights(t))

	_, err = n.Run(background, exec.Feed{n.x: testkit.Tensor([]float32{0, float32(math.NaN()), 0}, 1, 3, 1, 1)}, n.y)
	require.ErrorContains(t, err, `input "x": it holds a NaN`)
}

func TestPassesLeaveTransposesAtTheEdgesAndFuseEpilogues(t *testing.T) {
	n := newNetwork(t, nn.MaxPool(2))
	var text strings.Builder
	require.NoError(t, n.Explain(&text, nil, n.y))
	last := text.String()[strings.LastIndex(text.String(), "== "):]
	for primitive, count := range map[string]int{"transpose": 2, "conv": 2, "max_pool": 1, "add": 0, "gate": 0} {
		require.Equal(t, count, strings.Count(last, "= "+primitive+"("), last)
	}
}

func TestProfile(t *testing.T) {
	var profile exec.Profile
	n := newNetwork(t, nn.MaxPool(2), exec.WithProfile(&profile))
	run(t, n.Machine, nil, n.step)
	profile.Reset()
	run(t, n.Machine, nil, n.y)
	run(t, n.Machine, nil, n.y)
	var table, trace strings.Builder
	require.NoError(t, errors.Join(profile.WriteTable(&table), profile.WriteTrace(&trace)))
	require.Regexp(t, `ms +share +calls +GFLOP/s +GB/s +op\n(.*\n)*.*% +4 +[\d.]+ +[\d.]+ +conv\n`, table.String())
	var parsed struct {
		TraceEvents []struct {
			Name, Ph string
			TS, Dur  float64
		}
	}
	require.NoError(t, json.Unmarshal([]byte(trace.String()), &parsed))
	require.Len(t, parsed.TraceEvents, 11) // the last names the lane
	require.Equal(t, "conv", parsed.TraceEvents[1].Name)
	require.GreaterOrEqual(t, parsed.TraceEvents[1].TS, parsed.TraceEvents[0].TS+parsed.TraceEvents[0].Dur)
}
