package exec_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nodes"
)

const counterLength = 100_000

// counter is a large parameter of zeros on a device. Each step adds 1 to every element.
type counter struct {
	*graph.Graph
	*exec.Machine
	gpu          *remote
	w, sum, step *graph.Node
}

func newCounter(t *testing.T) counter {
	g := graph.New()
	c := counter{Graph: g, gpu: &remote{name: "gpu"}, w: g.Param("w", graph.Zeros, tensor.Float64, counterLength)}
	c.sum = g.Try(nodes.Sum(c.w, nodes.ReduceOptions{}))
	c.step = g.Try(nodes.Assign(c.w, g.Try(nodes.Add(c.w, g.Const(testkit.Tensor([]float64{1}, 1))))))
	var err error
	c.Machine, err = exec.New(g, exec.On("gpu"), exec.WithDevices(c.gpu))
	require.NoError(t, err)
	return c
}

func (c counter) steps(t *testing.T, count int) {
	for range count {
		run(t, c.Machine, nil, c.step)
	}
}

func (c counter) total(t *testing.T) any { return run(t, c.Machine, nil, c.sum)[0].ScalarValue() }

// requireNoWeightsMove takes one step.
func (c counter) requireNoWeightsMove(t *testing.T) {
	moved := func() int64 { return c.gpu.uploaded.Load() + c.gpu.downloaded.Load() }
	before := moved()
	c.steps(t, 1)
	require.Less(t, moved()-before, int64(counterLength))
}

func TestANodesValueGivesTheNewestElementsAndTakesEdits(t *testing.T) {
	c := newCounter(t)
	c.steps(t, 2)
	value := c.w.Value()
	c.steps(t, 1)
	require.Contains(t, fmt.Sprint(value), "3")
	snapshot, err := G.CloneValue(value)
	require.NoError(t, err)
	c.requireNoWeightsMove(t)
	require.Equal(t, 3.0, snapshot.(*tensor.Dense).Float64s()[0])
	require.Equal(t, 4.0, value.Data().([]float64)[counterLength-1])

	value.Data().([]float64)[12_345] += 7
	require.Equal(t, 4.0*counterLength+7, c.total(t))
	c.steps(t, 10)
	c.requireNoWeightsMove(t)
	require.Equal(t, 22.0, value.Data().([]float64)[12_345])
}

func TestMemoryThatTheProgramHoldsIsNeverStale(t *testing.T) {
	for name, hold := range map[string]func(counter) []float64{
		"taken before the first run": func(c counter) []float64 { return c.w.Value().(*tensor.Dense).Float64s() },
		"taken from the stand-in": func(c counter) []float64 {
			c.total(t)
			return c.w.Value().Data().([]float64)
		},
		"taken after Sync": func(c counter) []float64 {
			c.total(t)
			require.NoError(t, c.Sync())
			return c.w.Value().(*tensor.Dense).Float64s()
		},
		"given to Let": func(c counter) []float64 {
			c.total(t)
			own := make([]float64, counterLength)
			require.NoError(t, G.Let(c.w, testkit.Tensor(own, counterLength)))
			return own
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCounter(t)
			two := hold(c)[54_321:][:2]
			for step := 1.0; step <= 8; step++ {
				c.steps(t, 1)
				require.Equal(t, step, two[0])
				two[1]++
				require.Equal(t, step*counterLength+step, c.total(t))
			}
			c.steps(t, 100) // by now the slice is garbage, and that has been noticed
			c.requireNoWeightsMove(t)
		})
	}
}

func TestAValueThatLetReplacedKeepsItsNewestElements(t *testing.T) {
	c := newCounter(t)
	c.steps(t, 2)
	trained := c.w.Value()
	require.NoError(t, G.Let(c.w, testkit.Tensor(make([]float64, counterLength), counterLength)))
	c.steps(t, 1)
	require.Equal(t, 1.0*counterLength, c.total(t))
	require.NoError(t, G.Let(c.w, trained))
	require.Equal(t, 2.0*counterLength, c.total(t))
	require.NoError(t, c.Close())
	require.Zero(t, c.gpu.held.Load())
}

func TestTwoGraphsThatShareATensorSeeEachOthersSteps(t *testing.T) {
	first, second := newCounter(t), newCounter(t)
	first.steps(t, 1)
	require.NoError(t, G.Let(second.w, first.w.Value()))
	for round := 1.0; round <= 4; round++ {
		second.steps(t, 1)
		require.Equal(t, 2*round*counterLength, first.total(t))
		first.steps(t, 1)
	}
}

func TestSavingAndLoadingLeaveTheWeightsOnTheirDevice(t *testing.T) {
	c, path := newCounter(t), filepath.Join(t.TempDir(), "w.safetensors")
	c.steps(t, 2)
	require.NoError(t, c.Save(path, nil))
	c.requireNoWeightsMove(t)
	_, err := c.Load(path)
	require.NoError(t, err)
	require.Equal(t, 2.0*counterLength, c.total(t))
	c.requireNoWeightsMove(t)
}

func TestHoldingATensorCostsFewCollections(t *testing.T) {
	forced := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/cycles/forced:gc-cycles"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	c := newCounter(t)
	held, before := c.w.Value(), forced()
	c.steps(t, 200)
	require.Less(t, forced()-before, uint64(10))
	runtime.KeepAlive(held)
}

func TestAnEditToOneFrozenWeightIsCompiledIn(t *testing.T) {
	for _, holds := range []bool{false, true} {
		g, npu := graph.New(), &compiler{name: "npu"}
		w := g.Leaf(graph.Frozen, "w", graph.Zeros, tensor.Float64, counterLength)
		x := g.InputOf("x", testkit.Tensor([]float64{2}, 1))
		sum := g.Try(nodes.Sum(g.Try(nodes.Mul(w, x)), nodes.ReduceOptions{}))
		m, err := exec.New(g, exec.On("npu"), exec.WithDevices(npu))
		require.NoError(t, err)
		weights := func() []float64 { return w.Value().Data().([]float64) }
		if holds {
			held := weights()
			weights = func() []float64 { return held }
		}
		for edits := range 3 {
			for range 3 {
				require.Equal(t, 2*float64(edits), run(t, m, nil, sum)[0].ScalarValue())
			}
			require.Len(t, npu.programs, edits+1)
			weights()[777+edits] = 1
		}
	}
}

func TestAStagesTensorExpiresWhenItsMemoryIsUsedAgain(t *testing.T) {
	g, gpu := graph.New(), &remote{name: "gpu"}
	x := g.Input("x", tensor.Float32, 2)
	y := g.Try(nodes.Neg(x))
	m, err := exec.New(g, exec.On("gpu"), exec.WithDevices(gpu))
	require.NoError(t, err)
	stage := m.Stage()
	var feeds []exec.Feed
	var results []G.Value
	for _, c := range []struct{ x, y []float32 }{{[]float32{1, 2}, []float32{-1, -2}}, {[]float32{3, 4}, []float32{-3, -4}}, {[]float32{}, []float32{}}} {
		feed, err := stage.Load(exec.Feed{x: testkit.Tensor(c.x, len(c.x))})
		require.NoError(t, err)
		got, err := stage.Run(background, feed, y)
		require.NoError(t, err)
		if len(c.x) > 0 {
			require.Equal(t, c.y, got[0].Data())
		}
		require.Equal(t, tensor.Shape{len(c.x)}, got[0].Shape())
		feeds, results = append(feeds, feed), append(results, got[0])
	}
	_, err = m.Run(background, feeds[0], y)
	require.ErrorContains(t, err, "has put a later tensor in its place")
	_, err = results[0].(*exec.Resident).Dense()
	require.ErrorContains(t, err, "has put a later tensor in its place")
	require.NoError(t, errors.Join(stage.Close(), m.Close()))
	require.Zero(t, gpu.held.Load())
}
