package cuda

import (
	"fmt"
	"sync"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cuda/internal/driver"
)

// gpu is a [device.Remote]. It uses the primary context, as other libraries in the process do, and keeps it for good.
type gpu struct {
	*driver.API
	model
	system  *system
	context driver.Context

	compiling    sync.Mutex
	modules      map[string]driver.Module
	convolutions convolutions

	// warpgroups says, by precision, whether products are to use wgmma.
	warpgroups [device.BFloat16 + 1]func() bool
}

func open(s *system, m model) (*gpu, error) {
	g := &gpu{API: s.api, model: m, system: s, modules: map[string]driver.Module{}}
	if err := g.Check("opening the GPU", g.RetainContext(&g.context, m.handle)); err != nil {
		return nil, err
	}
	for precision := range g.warpgroups {
		g.warpgroups[precision] = sync.OnceValue(func() bool { return g.mayUseWarpgroups() && g.provesWarpgroups(device.Precision(precision)) })
	}
	return g, nil
}

func (g *gpu) Name() string { return nameOf(g.ordinal) }

func (g *gpu) within(f func() error) error { return g.Within(g.context, f) }

// do makes one call to the driver.
func (g *gpu) do(doing string, call func() driver.Result) error {
	return g.within(func() error { return g.Check(doing, call()) })
}

func (g *gpu) Alloc(bytes int) (b device.Buffer, err error) {
	if bytes == 0 {
		return b, nil
	}
	if err := g.do(fmt.Sprintf("allocating %d bytes on %s", bytes, g.Name()), func() driver.Result { return g.API.Alloc(&b.Address, bytes) }); err != nil {
		return device.Buffer{}, err
	}
	b.Size = bytes
	return b, nil
}

func (g *gpu) Free(b device.Buffer) error {
	if b.Size == 0 {
		return nil
	}
	return g.do("freeing memory", func() driver.Result { return g.API.Free(b.Address) })
}

type event struct {
	gpu    *gpu
	handle driver.Event
}

func (g *gpu) NewEvent() (device.Event, error) {
	e := &event{gpu: g}
	if err := g.do("making an event", func() driver.Result { return g.API.NewEvent(&e.handle, driver.Untimed) }); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *event) Close() error {
	return e.gpu.do("freeing an event", func() driver.Result { return e.gpu.DestroyEvent(e.handle) })
}
