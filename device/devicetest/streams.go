package devicetest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/ir"
)

var streamTests = []struct {
	name string
	run  func(*bench)
}{{"order", order}, {"streams", concurrently}, {"copies", copies}, {"events", events}, {"replay", replay}}

// counter adds 1 to each element of a tensor, again and again, so that a launch out of order gives a wrong count.
type counter struct {
	add         launcher
	ones        device.Buffer
	now, before device.Buffer
}

var counted = ir.Type{Shape: ir.Shape{4099}}

func filled(value float64) []byte {
	return ir.TensorOf(counted, slices.Repeat([]float64{value}, counted.Shape.Size())...).Data
}

func (b *bench) newCounter() *counter {
	add := b.compile(device.Request{Primitive: ir.Add, Operands: []ir.Type{counted, counted}, Result: counted})
	c := &counter{add, b.put(filled(1)), b.put(filled(0)), b.dirty(counted.Bytes())}
	try(b.stream().Wait())
	return c
}

func (c *counter) count(s device.Stream, times int) (err error) {
	for range times {
		c.now, c.before = c.before, c.now
		err = errors.Join(err, c.add(s, []device.Buffer{c.now}, []device.Buffer{c.before, c.ones}))
	}
	return err
}

func (c *counter) expect(s device.Stream, count float64, when string) {
	if got := read(s, c.now); !bytes.Equal(got, filled(count)) {
		try(fmt.Errorf("%s, the count is not %v everywhere: it starts with %v", when, count, ir.Reinterpret[float32](got)[0]))
	}
}

// as declines a test that needs what the device does not offer.
func as[T any](v any, what string) T {
	t, ok := v.(T)
	if !ok {
		try(device.Decline("the device has no %s", what))
	}
	return t
}

func order(b *bench) {
	c := b.newCounter()
	try(c.count(b.stream(), 50))
	c.expect(b.stream(), 50, "after 50 launches")
}

// concurrently runs one kernel on several streams, each from a goroutine of its own.
func concurrently(b *bench) {
	first, errs := b.newCounter(), make([]error, 4)
	var counters []*counter
	var streams []device.Stream
	for range errs {
		counters = append(counters, b.newCounter())
		streams = append(streams, b.newStream())
	}
	var group sync.WaitGroup
	for i, c := range counters {
		c.add = first.add
		group.Go(func() { errs[i] = errors.Join(c.count(streams[i], 10+i), streams[i].Wait()) })
	}
	group.Wait()
	try(errors.Join(errs...))
	for i, c := range counters {
		c.expect(b.stream(), float64(10+i), "with four streams at work")
	}
}

// copies overwrites each source as soon as Upload returns, and sends more than any staging area is likely to hold.
func copies(b *bench) {
	s, source := as[device.RemoteStream](b.stream(), "memory of its own"), rand.NewChaCha8([32]byte{})
	for _, size := range []int{1, 4097, 40<<20 + 3} {
		want := make([]byte, device.Alignment+size)
		buffer := b.put(want)
		get(source.Read(want[device.Alignment:]))
		sent := slices.Clone(want[device.Alignment:])
		try(s.Upload(buffer.Slice(device.Alignment, size), sent))
		clear(sent)
		if !bytes.Equal(read(s, buffer), want) {
			try(fmt.Errorf("%d bytes came back changed", size))
		}
	}
}

// events hands a count back and forth between two streams, and moves each event while it is awaited.
func events(b *bench) {
	remote, c := as[device.Remote](b.device, "events"), b.newCounter()
	from, to := b.stream().(device.RemoteStream), b.newStream().(device.RemoteStream)
	event := b.own(get(remote.NewEvent()))
	try(to.Await(event)) // which has no place yet, and so holds nothing back
	for range 5 {
		try(errors.Join(c.count(from, 3), from.Record(event), to.Await(event)))
		from, to = to, from
	}
	c.expect(from, 15, "after events have handed it on")
}

func replay(b *bench) {
	s, c := as[device.Replayer](b.stream(), "replay"), b.newCounter()
	try(c.count(s, 2))
	refusal := errors.New("no more")
	if _, err := s.Capture(func() error { return errors.Join(c.count(s, 2), refusal) }); !errors.Is(err, refusal) {
		try(errors.Join(errors.New("Capture lost the error of its function"), err))
	}
	recording := get(s.Capture(func() error { return c.count(s, 4) }))
	c.expect(s, 2, "after a capture")
	try(errors.Join(s.Replay(recording), c.count(s, 2), s.Replay(recording), recording.Close()))
	c.expect(s, 12, "after two replays")
}
