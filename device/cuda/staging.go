package cuda

import (
	"cmp"
	"errors"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cuda/internal/driver"
)

const (
	chunkSize   = 2 << 20
	leastChunks = 2 // one to fill while the other is emptied
	mostChunks  = 16
)

// staging is a ring of pinned memory, through which all of a stream's copies pass. It starts with the fewest chunks that
// it needs, so that no copy can fail to allocate. It then grows, so that uploading a batch need not wait for the stream.
type staging struct {
	chunks        []piece
	current, used int
}

// piece is pinned memory, with an event that follows its last copy.
type piece struct {
	pinned device.Buffer
	done   driver.Event
}

func (s *staging) grow(g *gpu) error {
	chunk := piece{pinned: device.Buffer{Size: chunkSize}}
	if err := g.Check("making an event", g.API.NewEvent(&chunk.done, driver.Untimed)); err != nil {
		return err
	}
	if err := g.Check("pinning memory", g.AllocHost(&chunk.pinned.Address, chunkSize, 0)); err != nil {
		return errors.Join(err, g.Check("freeing an event", g.DestroyEvent(chunk.done)))
	}
	s.chunks = append(s.chunks, chunk)
	return nil
}

// take returns up to size bytes that no copy is using.
func (s *staging) take(g *gpu, size int) (piece, error) {
	size = min(size, chunkSize)
	if s.used+size > chunkSize {
		if s.current+1 == len(s.chunks) && len(s.chunks) < mostChunks {
			_ = s.grow(g) // the ring works as it is
		}
		next := (s.current + 1) % len(s.chunks)
		if err := g.Check("waiting for a copy", g.WaitForEvent(s.chunks[next].done)); err != nil {
			return piece{}, err
		}
		s.current, s.used = next, 0
	}
	p := s.chunks[s.current]
	p.pinned = p.pinned.Slice(s.used, size)
	s.used += (size + device.Alignment - 1) &^ (device.Alignment - 1)
	return p, nil
}

func (s *staging) free(g *gpu) (err error) {
	for _, chunk := range s.chunks {
		err = errors.Join(err, g.Check("freeing pinned memory", cmp.Or(g.FreeHost(chunk.pinned.Address), g.DestroyEvent(chunk.done))))
	}
	return err
}
