package cuda

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"

	"github.com/eddy/eddy/device"
)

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

// Download copies each piece out of pinned memory while the GPU sends the next.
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
	const leastShare = chunkSize / 4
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
