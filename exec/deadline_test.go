package exec_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// These tests run on the fake clock of package synctest, so their times are exact.
const deadline, longWait = 10 * time.Millisecond, time.Hour

// onFakeClock keeps to one thread, since the CPU's workers would outlive the test.
func onFakeClock(t *testing.T, test func(*testing.T)) {
	testkit.WithThreads(1, func() { synctest.Test(t, test) })
}

func requireStopsOnTime(t *testing.T, m *exec.Machine, fetch *graph.Node, message string) {
	ctx, cancel := context.WithTimeout(t.Context(), deadline)
	defer cancel()
	start := time.Now()
	_, err := m.Run(ctx, nil, fetch)
	require.Equal(t, deadline, time.Since(start))
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.ErrorContains(t, err, message)
}

func TestADeadlineHoldsWhileAnotherRunHasTheGraph(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		n := newNetwork(t, hook(func() error { time.Sleep(longWait); return nil }))
		var trainer sync.WaitGroup
		trainer.Go(func() { run(t, n.Machine, nil, n.step) })
		synctest.Wait()
		requireStopsOnTime(t, n.Machine, n.y, "waiting for the graph's lock")
		requireStopsOnTime(t, n.Machine, n.step, "waiting for the graph's lock")
		trainer.Wait()
		run(t, n.Machine, nil, n.step)
	})
}

func TestADeadlineHoldsWhileAPlanCompilesAndThePlanIsKept(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		slow := &slowCompiler{compiler: &compiler{name: "npu"}}
		n := newNetwork(t, nn.MaxPool(2), exec.On("npu"), exec.WithDevices(slow))
		requireStopsOnTime(t, n.Machine, n.y, "compiling the plan")
		requireStopsOnTime(t, n.Machine, n.y, "compiling the plan")
		require.NoError(t, n.Sync(), "the compiler holds no lock")
		time.Sleep(longWait)

		ctx, cancel := context.WithTimeout(t.Context(), deadline)
		defer cancel()
		_, err := n.Run(ctx, nil, n.y)
		require.NoError(t, err)
		require.EqualValues(t, 1, slow.calls.Load())
	})
}

type slowCompiler struct {
	*compiler
	calls atomic.Int64
}

func (c *slowCompiler) Fuse(p *ir.Program, precision device.Precision) (device.Kernel, error) {
	c.calls.Add(1)
	time.Sleep(longWait)
	return c.compiler.Fuse(p, precision)
}

func TestRunsWithDeadlinesShareOneCompilation(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		g, slow := graph.New(), &slowCompiler{compiler: &compiler{name: "npu"}}
		y := g.Try(nodes.Neg(g.InputOf("x", testkit.Tensor([]float32{1, 2}, 2))))
		m, err := exec.New(g, exec.On("npu"), exec.WithDevices(slow))
		require.NoError(t, err)
		var runs sync.WaitGroup
		for range 4 {
			runs.Go(func() {
				results, err := m.Run(t.Context(), nil, y)
				if assert.NoError(t, err) {
					assert.Equal(t, []float32{-1, -2}, results[0].Data())
				}
			})
		}
		runs.Wait()
		require.EqualValues(t, 1, slow.calls.Load())
		require.NoError(t, m.Close())
	})
}
