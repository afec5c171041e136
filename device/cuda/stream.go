package cuda

import (
	"cmp"
	"errors"
	"unsafe"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cuda/internal/cudnn"
	"github.com/eddy/eddy/device/cuda/internal/driver"
	"github.com/eddy/eddy/device/cuda/internal/kernels"
)

// stream is a [device.RemoteStream] and a [device.Replayer].
type stream struct {
	params    [kernels.MaxParams]byte
	paramList [1]unsafe.Pointer
	gpu       *gpu
	handle    driver.Stream
	cudnn     cudnn.Handle
	fault     unsafe.Pointer // a [kernels.Fault] in pinned memory, which has the same address on the GPU
	staging   staging
}

func (g *gpu) NewStream() (device.Stream, error) {
	s := &stream{gpu: g}
	s.paramList[0] = unsafe.Pointer(&s.params)
	if err := g.do("making a stream", func() driver.Result { return g.API.NewStream(&s.handle, driver.NonBlocking) }); err != nil {
		return nil, err
	}
	if err := g.within(s.pin); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *stream) pin() (err error) {
	var fault unsafe.Pointer
	if err = s.gpu.Check("pinning memory", s.gpu.AllocHost(&fault, int(unsafe.Sizeof(kernels.Fault{})), driver.Mapped)); err == nil {
		s.fault, *(*kernels.Fault)(fault) = fault, kernels.Fault{}
	}
	for err == nil && len(s.staging.chunks) < leastChunks {
		err = s.staging.grow(s.gpu)
	}
	return err
}

func (s *stream) Launch(compiled device.Kernel, c device.Call) error {
	k := compiled.(*kernel)
	return s.gpu.within(func() error {
		if k.convolution == nil {
			return s.launch(k, c, 0, len(k.Launches))
		}
		err := s.launch(k, c, 0, k.call.Before)
		if err == nil {
			err = s.convolve(k, c)
		}
		if err == nil {
			err = s.launch(k, c, k.call.Before, len(k.Launches))
		}
		return err
	})
}

// launch starts a range of the kernel's launches. The driver copies each parameter before it returns.
func (s *stream) launch(k *kernel, c device.Call, from, to int) error {
	for i := from; i < to; i++ {
		l := &k.Launches[i]
		l.Bind(&s.params, c, uintptr(s.fault))
		if r := s.gpu.Launch(k.functions[i], uint32(l.Blocks), 1, 1, uint32(l.Threads), 1, 1, uint32(l.Shared), s.handle, &s.paramList[0], nil); r != driver.Success {
			return s.gpu.Check("launching "+l.Name, r)
		}
	}
	return nil
}

func (s *stream) Wait() error {
	err := s.gpu.do("running on "+s.gpu.Name(), func() driver.Result { return s.gpu.WaitForStream(s.handle) })
	return cmp.Or(err, (*kernels.Fault)(s.fault).Take())
}

func (s *stream) Record(e device.Event) error {
	return s.gpu.do("recording an event", func() driver.Result { return s.gpu.Record(e.(*event).handle, s.handle) })
}

func (s *stream) Await(e device.Event) error {
	return s.gpu.do("awaiting an event", func() driver.Result { return s.gpu.Await(s.handle, e.(*event).handle, 0) })
}

func (s *stream) Close() error {
	g := s.gpu
	return g.within(func() error {
		err := s.staging.free(g)
		if s.cudnn != 0 {
			library, _ := g.system.cudnn()
			err = errors.Join(err, library.Close(s.cudnn))
		}
		if s.fault != nil {
			err = errors.Join(err, g.Check("freeing pinned memory", g.FreeHost(s.fault)))
		}
		return errors.Join(err, g.Check("freeing a stream", g.DestroyStream(s.handle)))
	})
}
