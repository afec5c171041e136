package cuda_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cuda"
	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/examples/flownet/synth"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/cudatest"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/op"
	"github.com/eddy/eddy/optim"
)

// trainer is a graph with a loss, and a machine for it.
type trainer struct {
	*graph.Graph
	machine    *exec.Machine
	loss, step *graph.Node
}

func newTrainer(t *testing.T, loss func(*graph.Graph) *graph.Node, o optim.Options, options ...exec.Option) trainer {
	n := trainer{Graph: graph.New()}
	n.loss = loss(n.Graph)
	optimiser, err := optim.Minimise(n.loss, o)
	require.NoError(t, err)
	n.step = optimiser.Step
	n.machine, err = exec.New(n.Graph, options...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, n.machine.Close()) })
	return n
}

func (n trainer) try(ctx context.Context) error {
	_, err := n.machine.Run(ctx, nil, n.loss, n.step)
	return err
}

func (n trainer) train(t *testing.T, steps int) (losses []float64) {
	for range steps {
		results, err := n.machine.Run(t.Context(), nil, n.loss, n.step)
		require.NoError(t, err)
		losses = append(losses, testkit.Values(t, results[0])...)
	}
	return losses
}

func (n trainer) weights(t *testing.T) (all []float64) {
	require.NoError(t, n.Sync())
	for _, param := range n.Params() {
		all = append(all, testkit.Values(t, param.Value())...)
	}
	return all
}

func small(g *graph.Graph) *graph.Node {
	layers := nn.Sequential{&nn.Conv2D{Name: "a", Out: 16, Kernel: 3}, nn.ReLU(), nn.MaxPool(2), &nn.Conv2D{Name: "b", Out: 4, Kernel: 3}}
	return g.Try(nodes.Norm(layers.Apply(g.InputOf("x", testkit.Random[float32](1, 1, 3, 12, 12))), nodes.ReduceOptions{}))
}

var adam = optim.Options{Rate: 0.01}

func plain(g device.Remote) device.Device { return g }

// onEmulator trains wholly on the emulator, and fails the test if that leaves anything behind.
func onEmulator(t *testing.T, wrap func(device.Remote) device.Device) (trainer, *cudatest.Emulator) {
	e := cuda.Emulator(t)
	before := e.Counts().Held
	t.Cleanup(func() { require.Equal(t, before, e.Counts().Held) })
	n := newTrainer(t, small, adam, exec.WithDevices(wrap(cuda.OpenFirst(t))), exec.On("cuda:0"), exec.Strict())
	_, err := n.machine.Placement(nil, n.loss, n.step) // compiles, so that planted faults fall in a run
	require.NoError(t, err)
	return n, e
}

func TestASteadyStepIsOneGraphLaunch(t *testing.T) {
	n, e := onEmulator(t, plain)
	losses := n.train(t, 2)
	before := e.Counts()
	losses = append(losses, n.train(t, 3)...)
	before.GraphLaunches += 3
	require.Equal(t, before, e.Counts())
	testkit.Close(t, newTrainer(t, small, adam).train(t, 5), losses, 1e-5)
}

// failsCleanly wants an error, idle streams, and a machine that still works.
func failsCleanly(t *testing.T, n trainer, e *cudatest.Emulator, err error, message string) {
	require.ErrorContains(t, err, message)
	require.Zero(t, e.Counts().Queued)
	e.Plant(t, cudatest.Faults{})
	require.False(t, math.IsNaN(n.train(t, 1)[0]))
}

func TestEachAllocationMayFail(t *testing.T) {
	for which, failed := 1, true; failed; which++ {
		failed = false
		t.Run("", func(t *testing.T) {
			n, e := onEmulator(t, plain)
			e.Plant(t, cudatest.Faults{FailedAllocation: which})
			err := n.try(t.Context())
			if err == nil {
				require.Greater(t, which, 10)
				return
			}
			require.Regexp(t, `^(parameter|optimiser state) "|executor_test.go:\d+|^cuda:0.*: pinning memory`, err)
			failsCleanly(t, n, e, err, "out of memory")
			failed = true
		})
	}
}

func TestAFailedLaunchNamesItsNode(t *testing.T) {
	for message, fault := range map[string]cudatest.Faults{"too many resources": {RefusedLaunch: 1}, "launch failure": {CrashedLaunch: 4}} {
		for _, steps := range []int{0, 3} { // before the graph, and in it
			t.Run(message, func(t *testing.T) {
				n, e := onEmulator(t, plain)
				n.train(t, steps)
				before := n.weights(t)
				e.Plant(t, fault)
				err := n.try(t.Context())
				require.Regexp(t, `executor_test.go:\d+`, err)
				require.Equal(t, before, n.weights(t))
				failsCleanly(t, n, e, err, message)
			})
		}
	}
}

// cancelling is a GPU whose streams cancel a run as they launch a kernel.
type cancelling struct {
	device.Remote
	cancel func()
}

type cancellingStream struct {
	device.RemoteStream
	cancel func()
}

func (c *cancelling) NewStream() (device.Stream, error) {
	s, err := c.Remote.NewStream()
	if err != nil {
		return nil, err
	}
	return cancellingStream{s.(device.RemoteStream), c.cancel}, nil
}

func (s cancellingStream) Launch(k device.Kernel, c device.Call) error {
	s.cancel()
	return s.RemoteStream.Launch(k, c)
}

func TestACancelledRunChangesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	n, e := onEmulator(t, func(g device.Remote) device.Device { return &cancelling{g, cancel} })
	before := n.weights(t)
	err := n.try(ctx)
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, before, n.weights(t))
	failsCleanly(t, n, e, err, "canceled")
}

// flowLoss is the default model's on one generated pair, with its correlations on a device of their own.
func flowLoss(t *testing.T, correlations string) func(*graph.Graph) *graph.Node {
	const side = 32
	return func(g *graph.Graph) *graph.Node {
		frame1, frame2, truth := synth.New(1).Pair(0, side, side)
		input := func(name string, planes []float32) *graph.Node {
			return g.InputOf(name, testkit.Tensor(planes, 1, len(planes)/side/side, side, side))
		}
		valid := input("valid", slices.Repeat([]float32{1}, side*side))
		loss := models.All[0].New(g).Loss(input("frame1", frame1.Pix), input("frame2", frame2.Pix), input("truth", truth.UV), valid)
		for _, n := range g.AllNodes() {
			if _, is := g.Expr(n).Op.(op.Correlation); is {
				require.NoError(t, g.Place(correlations, n))
			}
		}
		return loss
	}
}

func TestTrainingTheFlowModelMatchesTheCPU(t *testing.T) {
	const steps = 3
	cuda.Slow(t)
	g, optimiser := cuda.OpenFirst(t), models.All[0].Optimiser
	reference := newTrainer(t, flowLoss(t, "cpu"), optimiser)
	start, want := reference.weights(t), reference.train(t, steps)
	learnt := reference.weights(t)
	for _, correlations := range []string{"cpu", "cuda:0"} {
		n := newTrainer(t, flowLoss(t, correlations), optimiser, exec.WithDevices(g), exec.On("cuda:0"), exec.Strict())
		placement, err := n.machine.Placement(nil, n.loss, n.step)
		require.NoError(t, err)
		require.Equal(t, correlations == "cpu", slices.ContainsFunc(placement.Partitions, func(p exec.Partition) bool { return p.Device == "cpu" && slices.Contains(p.Ops, "correlation") }))
		losses := n.train(t, steps)
		testkit.Close(t, want, losses, 1e-4)
		var missed, moved float64
		for i, w := range n.weights(t) {
			missed, moved = math.Hypot(missed, w-learnt[i]), math.Hypot(moved, learnt[i]-start[i])
		}
		t.Logf("in %d partitions the losses are %v, against %v, and the weights differ by %.1e of their change", len(placement.Partitions), losses, want, missed/moved)
		require.Less(t, missed, 1e-2*moved)
	}
}
