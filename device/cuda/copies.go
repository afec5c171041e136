package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cuda/internal/driver"
)

const (
	chunkSize = 4 << 20
	maxChunks = 8
)

// staging is a ring of pinned memory, through which all copies pass. Chunks are pinned when first needed.
type staging struct {
	chunks        [maxChunks]chunk
	current, used int
}

type chunk struct {
	memory device.Buffer
	done   driver.Event // follows its last copy
}

// piece is a part of a copy that is under way.
type piece struct {
	pinned device.Buffer
	done   driver.Event
}

// take returns up to size bytes that no copy is using.
func (s *staging) take(g *gpu, size int) (piece, error) {
	size = min(size, chunkSize)
	if s.used+size > chunkSize {
		s.current, s.used = (s.current+1)%maxChunks, 0
	}
	c := &s.chunks[s.current]
	if s.used == 0 {
		if err := c.prepare(g); err != nil {
			return piece{}, err
		}
	}
	p := piece{c.memory.Slice(s.used, size), c.done}
	s.used += (size + device.Alignment - 1) &^ (device.Alignment - 1)
	return p, nil
}

func (c *chunk) prepare(g *gpu) error {
	if c.memory.Size > 0 {
		return g.Check("waiting for a copy", g.WaitForEvent(c.done))
	}
	if err := g.Check("making an event", g.API.NewEvent(&c.done, driver.Untimed)); err != nil {
		return err
	}
	if err := g.Check("pinning memory", g.AllocHost(&c.memory.Address, chunkSize, 0)); err != nil {
		return errors.Join(err, g.Check("freeing an event", g.DestroyEvent(c.done)))
	}
	c.memory.Size = chunkSize
	return nil
}

func (s *staging) free(g *gpu) (err error) {
	for _, c := range s.chunks {
		if c.memory.Size > 0 {
			err = errors.Join(err, g.Check("freeing pinned memory", cmp.Or(g.FreeHost(c.memory.Address), g.DestroyEvent(c.done))))
		}
	}
	return err
}

func fits(host []byte, b device.Buffer) error {
	if len(host) != b.Size {
		return fmt.Errorf("%d bytes of the host's are to match a buffer of %d", len(host), b.Size)
	}
	return nil
}

func (s *stream) Upload(dst device.Buffer, src []byte) error {
	g := s.gpu
	return g.within(func() error {
		err := fits(src, dst)
		for at := 0; at < len(src) && err == nil; {
			var p piece
			if p, err = s.staging.take(g, len(src)-at); err == nil {
				size := copyQuickly(p.pinned.Bytes(), src[at:])
				err = g.Check("copying to "+g.Name(), cmp.Or(g.CopyToGPU(dst.Slice(at, size).Address, p.pinned.Address, size, s.handle), g.Record(p.done, s.handle)))
				at += size
			}
		}
		return err
	})
}

// Download empties each piece while the next arrives.
func (s *stream) Download(dst []byte, src device.Buffer) error {
	g, doing := s.gpu, "copying from "+s.gpu.Name()
	return g.within(func() error {
		err := fits(dst, src)
		var arriving piece
		for asked, filled := 0, 0; filled < len(dst) && err == nil; {
			var next piece
			if asked < len(dst) {
				if next, err = s.staging.take(g, len(dst)-asked); err != nil {
					return err
				}
				size := next.pinned.Size
				err = g.Check(doing, cmp.Or(g.CopyToHost(next.pinned.Address, src.Slice(asked, size).Address, size, s.handle), g.Record(next.done, s.handle)))
				asked += size
			}
			if arriving.done != 0 && err == nil {
				err = g.Check(doing, g.WaitForEvent(arriving.done))
				filled += copyQuickly(dst[filled:], arriving.pinned.Bytes())
			}
			arriving = next
		}
		return err
	})
}

// copyQuickly is copy on a few cores, since one is slower than the bus.
func copyQuickly(dst, src []byte) int {
	const leastShare = 1 << 20
	size := min(len(dst), len(src))
	parts := max(min(size/leastShare, runtime.GOMAXPROCS(0)), 1)
	var others sync.WaitGroup
	for i := 1; i < parts; i++ {
		others.Go(func() { copy(dst[size*i/parts:size*(i+1)/parts], src[size*i/parts:]) })
	}
	copy(dst[:size/parts], src)
	others.Wait()
	return size
}
