package exec_test

import (
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

type uncapturable struct{ *remoteStream }

func (uncapturable) Capture(func() error) (device.Recording, error) {
	return nil, errors.New("not today")
}

type cannotCapture struct{ *remote }

func (d cannotCapture) NewStream() (device.Stream, error) {
	stream, err := d.remote.NewStream()
	return uncapturable{stream.(*remoteStream)}, err
}

func TestAFailedCaptureIsLoggedOnceAndTheRunGoesOn(t *testing.T) {
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	want := newNetwork(t, nn.MaxPool(2))
	n := newNetwork(t, nn.MaxPool(2), exec.On("gpu"), exec.WithDevices(cannotCapture{&remote{name: "gpu"}}))
	for range 4 {
		require.Equal(t, run(t, want.Machine, nil, want.loss, want.step)[0].Data(), run(t, n.Machine, nil, n.loss, n.step)[0].Data())
	}
	require.Equal(t, 1, strings.Count(logged.String(), `device=gpu error="not today"`), logged.String())
}

// idleStream replays nothing, which leaves the host's share of a step.
type idleStream struct{ *remoteStream }

func (idleStream) Replay(device.Recording) error { return nil }

type replaysNothing struct{ *remote }

func (d replaysNothing) NewStream() (device.Stream, error) {
	stream, err := d.remote.NewStream()
	return idleStream{stream.(*remoteStream)}, err
}

// BenchmarkHostWorkOfAStepOnADevice has about as many leaves as FlowNetC under Adam.
func BenchmarkHostWorkOfAStepOnADevice(b *testing.B) {
	g := graph.New()
	loss := g.Param("first", graph.Fill(1), tensor.Float32)
	for i := range 50 {
		w := g.Param(fmt.Sprint("w", i), graph.Fill(1), tensor.Float32, 100_000)
		loss = g.Try(nodes.Add(loss, g.Try(nodes.Norm(w, nodes.ReduceOptions{}))))
	}
	adam, err := optim.Minimise(loss, optim.Options{Rate: 0.01})
	require.NoError(b, err)
	m, err := exec.New(g, exec.On("gpu"), exec.WithDevices(replaysNothing{&remote{name: "gpu"}}))
	require.NoError(b, err)
	into := exec.Into{loss: nil, adam.Step: nil}
	for range 3 {
		require.NoError(b, m.RunInto(background, nil, into))
	}
	b.ReportAllocs()
	for b.Loop() {
		require.NoError(b, m.RunInto(background, nil, into))
	}
}
