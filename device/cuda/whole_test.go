package cuda_test

import (
	"flag"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/conformance"
	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cuda"
	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/exec"
)

// These tests run whole graphs, on the emulator or on a GPU.

var cases = flag.String("cases", "", "a `folder` of conformance cases")

func checkCases(t *testing.T, d device.Device) {
	paths, err := filepath.Glob(filepath.Join(*cases, "*.safetensors"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		c, err := conformance.Load(path)
		require.NoError(t, err)
		if _, err := c.Check(d.Name(), exec.WithDevices(d), exec.Strict()); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	t.Logf("%d cases ran", len(paths))
}

func needCases(t *testing.T) {
	if *cases == "" {
		t.Skip("-cases names no folder")
	}
}

func TestConformance(t *testing.T) {
	needCases(t)
	checkCases(t, cuda.OpenFirst(t))
}

func TestConformanceWithCuDNN(t *testing.T) {
	needCases(t)
	d, convolutions := cuda.OpenWithCuDNN(t)
	checkCases(t, d)
	require.Positive(t, convolutions(), "no convolution went to cuDNN")
	t.Logf("%d convolutions went to cuDNN", convolutions())
}

// counting is a GPU that counts what its streams are asked to start.
type counting struct {
	device.Remote
	launches, replays atomic.Int64
}

type replayingStream interface {
	device.RemoteStream
	device.Replayer
}

type countingStream struct {
	replayingStream
	counts *counting
}

func (c *counting) NewStream() (device.Stream, error) {
	s, err := c.Remote.NewStream()
	if err != nil {
		return nil, err
	}
	return countingStream{s.(replayingStream), c}, nil
}

func (s countingStream) Launch(k device.Kernel, c device.Call) error {
	s.counts.launches.Add(1)
	return s.replayingStream.Launch(k, c)
}

func (s countingStream) Replay(r device.Recording) error {
	s.counts.replays.Add(1)
	return s.replayingStream.Replay(r)
}

func TestTrainingLowersTheLossInOneGraphAStep(t *testing.T) {
	loss, optimiser, steps := small, adam, 10
	if cuda.FullSize() {
		loss, optimiser, steps = flowLoss(t, "cuda:0"), models.All[0].Optimiser, 200
	}
	g := &counting{Remote: cuda.OpenFirst(t)}
	n := newTrainer(t, loss, optimiser, exec.WithDevices(g), exec.On("cuda:0"), exec.Strict())
	first := n.train(t, 2)[0]
	g.launches.Store(0)
	g.replays.Store(0)
	last := slices.Min(n.train(t, steps)[steps-3:])
	t.Logf("the loss went from %v to %v", first, last)
	require.Positive(t, last)
	require.Less(t, last, 0.7*first)
	require.Zero(t, g.launches.Load())
	require.EqualValues(t, steps, g.replays.Load())
}
