package exec_test

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

func onRemote(t *testing.T, gpu *remote, middle nn.Layer, options ...exec.Option) network {
	gpu.name = "gpu"
	n := newNetwork(t, middle, append(options, exec.WithDevices(gpu), exec.On("gpu"))...)
	t.Cleanup(func() {
		require.NoError(t, n.Close())
		require.Zero(t, gpu.held.Load(), "bytes leaked")
		require.Zero(t, gpu.handles.Load(), "streams, events or recordings leaked")
	})
	return n
}

func (n network) synced(t *testing.T) []float64 {
	require.NoError(t, n.Sync())
	return n.weights(t)
}

func TestASteadyStepIsOneReplayThatMovesOnlyItsBatchAndItsLoss(t *testing.T) {
	var gpu remote
	n, want := onRemote(t, &gpu, nn.MaxPool(2)), newNetwork(t, nn.MaxPool(2))
	for step := range 5 {
		launches, replays, up, down := gpu.launches.Load(), gpu.replays.Load(), gpu.uploaded.Load(), gpu.downloaded.Load()
		batch := testkit.Random[float32](uint64(step), 2, 3, 16, 16)
		require.Equal(t, run(t, want.Machine, exec.Feed{want.x: batch}, want.loss, want.step)[0].Data(), run(t, n.Machine, exec.Feed{n.x: batch}, n.loss, n.step)[0].Data())
		if step > 0 {
			require.Equal(t, []int64{0, 1, int64(batch.MemSize()), 4},
				[]int64{gpu.launches.Load() - launches, gpu.replays.Load() - replays, gpu.uploaded.Load() - up, gpu.downloaded.Load() - down})
		}
	}
	require.Equal(t, want.weights(t), n.synced(t))
}

func TestTheNextBatchUploadsWhileAStepRuns(t *testing.T) {
	inStep, uploaded := meeting()
	var gpu remote
	n, want := onRemote(t, &gpu, nn.MaxPool(2)), newNetwork(t, nn.MaxPool(2))
	var once sync.Once
	gpu.before = during(ir.Adam{}, func() (err error) {
		once.Do(func() { err = errors.Join(inStep(), inStep()) })
		return err
	})
	stages, batch := []*exec.Stage{n.Stage(), n.Stage()}, func(i int) *tensor.Dense { return testkit.Random[float32](uint64(i), 2, 3, 16, 16) }
	first, err := stages[0].Load(exec.Feed{n.x: batch(0)})
	require.NoError(t, err)
	next := make(chan exec.Feed)
	go func() {
		assert.NoError(t, uploaded())
		feed, err := stages[1].Load(exec.Feed{n.x: batch(1)})
		assert.NoError(t, errors.Join(err, uploaded()))
		next <- feed
	}()
	run(t, n.Machine, first, n.step)
	second, before := <-next, gpu.uploaded.Load()
	run(t, n.Machine, second, n.step)
	require.Equal(t, before, gpu.uploaded.Load())

	run(t, want.Machine, exec.Feed{want.x: batch(0)}, want.step)
	run(t, want.Machine, exec.Feed{want.x: batch(1)}, want.step)
	results, err := stages[0].Run(background, second, n.y)
	require.NoError(t, err)
	require.IsType(t, new(exec.Resident), results[0])
	require.Equal(t, run(t, want.Machine, exec.Feed{want.x: batch(1)}, want.y)[0].Data(), results[0].Data())
	require.NoError(t, errors.Join(stages[0].Close(), stages[1].Close()))
	_, err = n.Run(background, second, n.y)
	require.ErrorContains(t, err, "stage has been closed")
}

func TestParametersOnADeviceAreNeverStale(t *testing.T) {
	var gpu remote
	n, want := onRemote(t, &gpu, nn.MaxPool(2)), newNetwork(t, nn.MaxPool(2))
	onHost, err := exec.New(n.Graph)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "w.safetensors")
	first := func(n network) []float32 { return n.Params()[0].Value().Data().([]float32) }
	for name, change := range []func(n network, other *exec.Machine){
		func(n network, _ *exec.Machine) { run(t, n.Machine, nil, n.step) },
		func(n network, other *exec.Machine) { run(t, other, nil, n.step) },
		func(n network, _ *exec.Machine) { // as a stock solver does
			for i := range first(n) {
				first(n)[i] /= 2
			}
		},
		func(n network, _ *exec.Machine) {
			run(t, n.Machine, nil, n.step)
			require.NoError(t, n.Save(path, nil))
			run(t, n.Machine, nil, n.step)
			_, err := n.Load(path)
			require.NoError(t, err)
		},
		func(n network, _ *exec.Machine) {
			run(t, n.Machine, nil, n.step)
			require.NoError(t, G.Let(n.Params()[0], testkit.Random[float32](7, n.Params()[0].Shape()...)))
		},
		func(n network, _ *exec.Machine) {
			run(t, n.Machine, nil, n.step)
			require.NoError(t, n.Sync())
			n.Params()[0].Value().(*tensor.Dense).Float32s()[77] = 3
		},
	} {
		change(want, want.Machine)
		change(n, onHost)
		expected := run(t, want.Machine, nil, want.y)[0].Data()
		require.Equal(t, expected, run(t, n.Machine, nil, n.y)[0].Data(), name)
		require.Equal(t, expected, run(t, onHost, nil, n.y)[0].Data(), name)
	}
}

func TestAnInputThatIsUpdatedComesBackAtOnce(t *testing.T) {
	g := graph.New()
	x := g.InputOf("x", testkit.Tensor([]float64{1, 2}, 2))
	doubled := g.Try(nodes.Assign(x, g.Try(nodes.Add(x, x))))
	m, err := exec.New(g, exec.On("gpu"), exec.WithDevices(&remote{name: "gpu"}))
	require.NoError(t, err)
	run(t, m, nil, doubled)
	x.Value().(*tensor.Dense).Float64s()[0] = 5
	run(t, m, nil, doubled)
	require.Equal(t, []float64{10, 8}, x.Value().Data())
}

func TestARunThatStopsOnAnyDeviceChangesNothing(t *testing.T) {
	var gpu remote
	var failure error
	inBackwardPass := func() {}
	n := onRemote(t, &gpu, hook(func() error { inBackwardPass(); return failure }))
	before, broken := n.weights(t), errors.New("broken")

	failure = broken
	_, err := n.Run(background, nil, n.step)
	require.ErrorIs(t, err, broken)
	require.Equal(t, before, n.synced(t))

	ctx, cancel := context.WithCancel(background)
	failure, inBackwardPass = nil, cancel
	_, err = n.Run(ctx, nil, n.step)
	require.ErrorIs(t, err, context.Canceled)
	require.Regexp(t, `stopped before .*machine_test.go:\d+`, err.Error())
	require.Equal(t, before, n.synced(t))

	gpu.before = during(ir.Conv{}, func() error { return broken })
	_, err = n.Run(background, nil, n.step)
	require.ErrorIs(t, err, broken)
	require.Regexp(t, `machine_test.go:\d+`, err.Error())
	require.Equal(t, before, n.synced(t))

	gpu.before = nil
	run(t, n.Machine, nil, n.step)
	require.NotEqual(t, before, n.synced(t))
}

func TestAnIndexOutOfRangeOnADeviceNamesItsNode(t *testing.T) {
	n := onRemote(t, new(remote), nn.Func(func(x *graph.Node) (*graph.Node, error) {
		return nodes.IndexSelect(x, graph.Wrap(x.Graph()).InputOf("index", testkit.Tensor([]int64{0, 99}, 2)), 0)
	}))
	before := n.weights(t)
	for range 3 {
		_, err := n.Run(background, nil, n.step)
		require.Regexp(t, `^gather \(node \d+\) built at \S*remote_test.go`, err.Error())
	}
	require.Equal(t, before, n.synced(t))
}

func TestOutOfMemoryNamesANode(t *testing.T) {
	gpu := remote{room: 100}
	n := onRemote(t, &gpu, nn.MaxPool(2))
	_, err := n.Run(background, nil, n.y)
	require.ErrorContains(t, err, `parameter "a.weight": out of memory`)
	gpu.room = 1 << 20
	_, err = n.Run(background, exec.Feed{n.x: testkit.Random[float32](1, 2, 3, 200, 200)}, n.y)
	require.Regexp(t, `gpu: the run needs \d+ bytes, the most for conv2d .*machine_test.go:\d+.*, in layer "a": out of memory`, err.Error())
	run(t, n.Machine, nil, n.y)
}

func TestManyGoroutinesShareADevice(t *testing.T) {
	n, want := onRemote(t, &remote{delay: 50 * time.Microsecond}, nn.MaxPool(2)), newNetwork(t, nn.MaxPool(2))
	var group sync.WaitGroup
	for i := range 6 {
		group.Go(func() {
			for round := range 6 {
				image := testkit.Random[float32](uint64(round), 1, 3, 4+i+round%2, 6)
				got, err := n.Run(background, exec.Feed{n.x: image}, n.y)
				if assert.NoError(t, err) {
					assert.Equal(t, run(t, want.Machine, exec.Feed{want.x: image}, want.y)[0].Data(), got[0].Data())
				}
			}
		})
	}
	group.Wait()
}

func TestWatchingADevice(t *testing.T) {
	var profile exec.Profile
	n := onRemote(t, new(remote), nn.Func(nodes.Sqrt), exec.StopAtNaN(), exec.WithProfile(&profile))
	run(t, n.Machine, nil, n.y)
	var trace strings.Builder
	require.NoError(t, profile.WriteTrace(&trace))
	for _, lane := range []string{"gpu", "gpu upload", "gpu download"} {
		require.Contains(t, trace.String(), `"args":{"name":"`+lane+`"}`)
	}
	before := n.weights(t)
	_, err := n.Run(background, nil, n.step)
	require.ErrorIs(t, err, exec.ErrNotFinite)
	require.ErrorContains(t, err, "in the gradient of sqrt")
	require.Equal(t, before, n.synced(t))
}

func TestTheCollectorFreesADevicesMemory(t *testing.T) {
	gpu := &remote{name: "gpu"}
	func() {
		n := newNetwork(t, nn.MaxPool(2), exec.WithDevices(gpu), exec.On("gpu"))
		feed, err := n.Stage().Load(exec.Feed{n.x: n.x.Value()})
		require.NoError(t, err)
		run(t, n.Machine, feed, n.step)
		run(t, n.Machine, feed, n.step)
		require.NotZero(t, gpu.held.Load())
	}()
	require.Eventually(t, func() bool {
		runtime.GC()
		return gpu.held.Load()+gpu.handles.Load() == 0
	}, time.Minute, time.Millisecond)
}
