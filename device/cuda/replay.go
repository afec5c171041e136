package cuda

import (
	"cmp"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cuda/internal/driver"
)

// recording is a CUDA graph, ready to launch.
type recording struct {
	gpu    *gpu
	handle driver.Executable
}

// Capture records on one thread, as the driver requires. Other threads may go on allocating meanwhile.
func (s *stream) Capture(launch func() error) (device.Recording, error) {
	g, r := s.gpu, &recording{gpu: s.gpu}
	err := g.within(func() error {
		if err := g.Check("starting a capture", g.BeginCapture(s.handle, driver.ThreadLocal)); err != nil {
			return err
		}
		var graph driver.Graph
		err := cmp.Or(launch(), g.Check("ending a capture", g.EndCapture(s.handle, &graph)))
		if graph != 0 {
			defer g.DestroyGraph(graph)
		}
		if err != nil {
			return err
		}
		return g.Check("instantiating a graph", g.Instantiate(&r.handle, graph, 0))
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (s *stream) Replay(r device.Recording) error {
	return s.gpu.do("launching a graph", func() driver.Result { return s.gpu.LaunchGraph(r.(*recording).handle, s.handle) })
}

// Close leaves it to the driver to wait for a replay that still runs.
func (r *recording) Close() error {
	return r.gpu.do("freeing a graph", func() driver.Result { return r.gpu.DestroyExecutable(r.handle) })
}
