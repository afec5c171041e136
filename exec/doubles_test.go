package exec_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/ir"
)

// remote is a device with memory of its own, whose streams run the CPU's kernels on goroutines, late.
type remote struct {
	name     string
	delay    time.Duration // at most, before each piece of work
	declines func(ir.Primitive) bool
	before   func(ir.Primitive) error // each kernel, on the stream
	room     int64                    // if not 0

	held, handles, launches, replays, uploaded, downloaded atomic.Int64
}

type remoteKernel struct {
	primitive ir.Primitive
	kernel    device.Kernel
}

// Needs asks for memory that Launch checks nobody else uses.
func (remoteKernel) Needs() (int, []byte) { return 300, []byte("table") }

func (*remote) TakesExtendedRequests() {}

func (r *remote) Name() string { return r.name }

func (r *remote) Compile(request device.Request) (device.Kernel, error) {
	if r.declines != nil && r.declines(request.Primitive) {
		return nil, device.Decline("it has no %s", request.Primitive.Name())
	}
	kernel, err := cpu.Device{}.Compile(request)
	return remoteKernel{request.Primitive, kernel}, err
}

func (r *remote) Alloc(bytes int) (device.Buffer, error) {
	if r.room > 0 && r.held.Load()+int64(bytes) > r.room {
		return device.Buffer{}, errors.New("out of memory")
	}
	r.held.Add(int64(bytes))
	return device.HostBuffer(ir.Reinterpret[byte](slices.Repeat([]int64{-1}, bytes/8+1))[:bytes]), nil
}

func (r *remote) Free(b device.Buffer) error {
	r.held.Add(-int64(b.Size))
	return nil
}

// handle counts as a leak until it is closed.
type handle struct{ *remote }

func (r *remote) open() handle {
	r.handles.Add(1)
	return handle{r}
}

func (h handle) Close() error {
	h.handles.Add(-1)
	return nil
}

type remoteEvent struct {
	handle
	reached chan struct{}
}

func (r *remote) NewEvent() (device.Event, error) { return &remoteEvent{handle: r.open()}, nil }

func (r *remote) NewStream() (device.Stream, error) {
	inner, err := cpu.Device{}.NewStream()
	return &remoteStream{handle: r.open(), inner: inner}, err
}

type remoteStream struct {
	handle
	inner     device.Stream
	tail      chan struct{}
	err       error
	capturing *recorded
}

type recorded struct {
	handle
	work []func() error
}

func (s *remoteStream) enqueue(work func() error) {
	previous, done := s.tail, make(chan struct{})
	s.tail = done
	go func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		if s.delay > 0 && rand.IntN(4) == 0 {
			time.Sleep(rand.N(s.delay))
		}
		s.err = errors.Join(s.err, work())
	}()
}

func (s *remoteStream) Wait() (err error) {
	if s.tail != nil {
		<-s.tail
	}
	err, s.err = s.err, nil
	return err
}

func (s *remoteStream) Launch(k device.Kernel, call device.Call) error {
	call.Results, call.Operands = slices.Clone(call.Results), slices.Clone(call.Operands)
	kernel := k.(remoteKernel)
	work := func() error {
		if s.err != nil {
			return nil
		}
		clear(call.Scratch.Bytes())
		if string(call.Table.Bytes()) != "table" || call.Scratch.Size != 300 {
			return errors.New("the kernel's needs are not met")
		}
		if s.before != nil {
			if err := s.before(kernel.primitive); err != nil {
				return err
			}
		}
		return errors.Join(s.inner.Launch(kernel.kernel, call), s.inner.Wait())
	}
	if s.capturing != nil {
		s.capturing.work = append(s.capturing.work, work)
		return nil
	}
	s.launches.Add(1)
	s.enqueue(work)
	return nil
}

func (s *remoteStream) Upload(dst device.Buffer, src []byte) error {
	staged := slices.Clone(src)
	s.uploaded.Add(int64(len(src)))
	s.enqueue(func() error {
		copy(dst.Bytes(), staged)
		return nil
	})
	return nil
}

func (s *remoteStream) Download(dst []byte, src device.Buffer) error {
	s.downloaded.Add(int64(len(dst)))
	err := s.Wait()
	copy(dst, src.Bytes())
	return err
}

func (s *remoteStream) Record(e device.Event) error {
	s.enqueue(func() error { return nil })
	e.(*remoteEvent).reached = s.tail
	return nil
}

func (s *remoteStream) Await(e device.Event) error {
	reached := e.(*remoteEvent).reached
	s.enqueue(func() error {
		<-reached
		return nil
	})
	return nil
}

func (s *remoteStream) Capture(launch func() error) (device.Recording, error) {
	captured := &recorded{handle: s.open()}
	s.capturing = captured
	defer func() { s.capturing = nil }()
	return captured, launch()
}

func (s *remoteStream) Replay(r device.Recording) error {
	s.replays.Add(1)
	for _, work := range r.(*recorded).work {
		s.enqueue(work)
	}
	return nil
}

// compiler is a device that takes whole partitions, and interprets them in the host's memory.
type compiler struct {
	name     string
	declines func(ir.Primitive) bool
	refuses  bool // every partition

	mutex    sync.Mutex
	programs []*ir.Program
}

func (c *compiler) Name() string                      { return c.name }
func (c *compiler) NewStream() (device.Stream, error) { return interpreter{}, nil }

func (c *compiler) Compile(request device.Request) (device.Kernel, error) {
	if _, updates := request.Primitive.(ir.Update); updates || c.declines != nil && c.declines(request.Primitive) {
		return nil, device.Decline("it has no %s", request.Primitive.Name())
	}
	return nil, nil
}

func (c *compiler) Fuse(p *ir.Program, _ device.Precision) (device.Kernel, error) {
	if c.refuses {
		return nil, device.Decline("not today")
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.programs = append(c.programs, p)
	return p, p.Verify()
}

type interpreter struct{}

func (interpreter) Wait() error  { return nil }
func (interpreter) Close() error { return nil }

func (interpreter) Launch(k device.Kernel, call device.Call) (err error) {
	program, known := k.(*ir.Program), map[*ir.Value]ir.Tensor{}
	for _, v := range program.Values {
		var operands []ir.Tensor
		for _, operand := range v.Operands {
			operands = append(operands, known[operand])
		}
		if input, ok := v.Primitive.(ir.Input); ok {
			known[v] = ir.Tensor{Type: v.Type, Data: call.Operands[input.Slot].Bytes()}
		} else if known[v], err = cpu.Evaluate(v.Primitive, v.Type, operands...); err != nil {
			return err
		}
	}
	for i, v := range program.Outputs {
		copy(call.Results[i].Bytes(), known[v].Data)
	}
	return nil
}
