package exec_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

// server has a model whose runs can be made to wait for each other halfway, so that all are in flight at once.
type server struct {
	*exec.Machine
	x, square *graph.Node
	fetch     []*graph.Node
	halfway   *atomic.Pointer[sync.WaitGroup] // nil outside a burst
}

// A run's memory is about 4n² bytes for an input of n elements.
func newServer(t *testing.T, options ...exec.Option) *server {
	g := graph.New()
	halfway := new(atomic.Pointer[sync.WaitGroup])
	s := &server{halfway: halfway, x: g.Input("x", tensor.Float32, 2, 1)}
	outer := g.Try(nodes.MatMul(s.x, g.Try(nodes.Transpose(s.x, 1, 0))))
	s.square = g.Try(nodes.MatMul(g.Try(nodes.Neg(s.x)), g.Try(nodes.Transpose(s.x, 1, 0))))
	y := g.Try(graph.Apply(passThrough(func() {
		if others := halfway.Load(); others != nil {
			others.Done()
			others.Wait()
		}
	}), g.Try(nodes.MatMul(outer, s.x))))
	s.fetch = []*graph.Node{y}
	var err error
	s.Machine, err = exec.New(g, options...)
	require.NoError(t, err)
	return s
}

func (s *server) serve(n int) error {
	_, err := s.Run(background, exec.Feed{s.x: testkit.Random[float32](1, n, 1)}, s.fetch...)
	return err
}

// burst returns the errors of the runs that failed.
func (s *server) burst(runs, n int) (failures []error) {
	var all sync.WaitGroup
	all.Add(runs)
	s.halfway.Store(&all)
	defer s.halfway.Store(nil)
	results := make(chan error)
	for range runs {
		go func() { results <- s.serve(n) }()
	}
	for range runs {
		if err := <-results; err != nil {
			all.Done()
			failures = append(failures, err)
		}
	}
	return failures
}

func TestAfterABurstOneRunsMemoryStays(t *testing.T) {
	for name, afterwards := range map[string]func(*testing.T, *server){
		"small runs": func(t *testing.T, s *server) {
			for range 300 {
				require.NoError(t, s.serve(2))
			}
		},
		"no runs": func(*testing.T, *server) { time.Sleep(3 * time.Second) },
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T) {
				gpu := &remote{name: "gpu", declines: is[ir.Host]}
				s := newServer(t, exec.On("gpu"), exec.WithDevices(gpu))
				require.NoError(t, s.serve(600))
				oneRun := gpu.held.Load()
				require.Empty(t, s.burst(6, 600))
				require.Empty(t, s.burst(6, 600))
				require.Equal(t, 6*oneRun, gpu.held.Load(), "runs that go on side by side keep their memory")
				afterwards(t, s)
				require.Equal(t, oneRun, gpu.held.Load())
				require.NoError(t, s.Close())
				time.Sleep(time.Minute) // lets the last timer pass
			})
		})
	}
}

// passThrough is the identity, and calls f.
func passThrough(f func()) graph.Custom {
	return graph.Custom{
		Label: "pass through",
		Shape: func(in []ir.Shape) (ir.Shape, error) { return in[0], nil },
		Forward: func(out graph.Array, in []graph.Array) error {
			copy(out.Data, in[0].Data)
			f()
			return nil
		},
	}
}
