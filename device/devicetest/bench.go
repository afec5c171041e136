package devicetest

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/ir"
)

// bench hides the differences between the kinds of device, and frees what a test took.
// Its methods stop the test, by a panic that [withBench] turns back into the error.
type bench struct {
	device  device.Device
	streams []device.Stream
	cleanUp []func() error
}

type failure struct{ error }

func try(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func get[T any](v T, err error) T {
	try(err)
	return v
}

func withBench(d device.Device, test func(*bench)) (err error) {
	b := bench{device: d}
	defer func() {
		switch stopped := recover().(type) {
		case nil:
		case failure:
			err = stopped.error
		default:
			panic(stopped)
		}
		for _, s := range b.streams {
			err = errors.Join(err, s.Wait())
		}
		for _, f := range slices.Backward(b.cleanUp) {
			err = errors.Join(err, f())
		}
	}()
	b.newStream()
	test(&b)
	return nil
}

func (b *bench) stream() device.Stream { return b.streams[0] }

func (b *bench) own(c io.Closer) io.Closer {
	b.cleanUp = append(b.cleanUp, c.Close)
	return c
}

func (b *bench) newStream() device.Stream {
	s := get(b.device.NewStream())
	b.streams = append(b.streams, s)
	b.own(s)
	return s
}

// put returns a buffer of its own that holds data.
func (b *bench) put(data []byte) device.Buffer {
	if len(data) == 0 {
		return device.Buffer{}
	}
	remote, ok := b.device.(device.Remote)
	if !ok {
		aligned := get(memory.Alloc(len(data))) // as the executor does: the last bit of a result may depend on it
		copy(aligned, data)
		return device.HostBuffer(aligned)
	}
	buffer := get(remote.Alloc(len(data)))
	b.cleanUp = append(b.cleanUp, func() error { return remote.Free(buffer) })
	if uintptr(buffer.Address)%device.Alignment != 0 || buffer.Size != len(data) {
		try(errors.New("Alloc returned a buffer that is not aligned, or not of the size asked for"))
	}
	try(b.stream().(device.RemoteStream).Upload(buffer, data))
	return buffer
}

// dirty returns a buffer of NaNs.
func (b *bench) dirty(size int) device.Buffer { return b.put(bytes.Repeat([]byte{dirt}, size)) }

// read returns what a buffer holds once a stream has finished.
func read(s device.Stream, buffer device.Buffer) []byte {
	data := ir.NewTensor(ir.Type{DType: ir.Uint8, Shape: ir.Shape{buffer.Size}}).Data
	if remote, ok := s.(device.RemoteStream); ok {
		try(remote.Download(data, buffer))
		return data
	}
	try(s.Wait())
	copy(data, buffer.Bytes())
	return data
}

// launcher launches a kernel, with the memory that it needs, on results and operands.
type launcher func(s device.Stream, results, operands []device.Buffer) error

func (b *bench) compile(r device.Request) launcher {
	k := get(b.device.Compile(r))
	if fuser, ok := b.device.(device.Fuser); ok {
		k = get(fuser.Fuse(programOf(r), r.Precision))
	}
	var scratch, table device.Buffer
	if user, ok := k.(device.ScratchUser); ok {
		size, data := user.Needs()
		scratch, table = b.dirty(size), b.put(data)
	}
	return func(s device.Stream, results, operands []device.Buffer) error {
		return s.Launch(k, device.Call{Results: results, Operands: operands, Scratch: scratch, Table: table})
	}
}

func programOf(r device.Request) *ir.Program {
	p, origin := new(ir.Program), ir.Origin{Node: r.Result, Op: r.Op}
	var inputs []*ir.Value
	for slot, t := range r.Operands {
		inputs = append(inputs, p.Append(ir.Origin{Node: t}, ir.Input{Slot: slot}, t))
	}
	p.Outputs = []*ir.Value{p.Append(origin, r.Primitive, r.Result, inputs...)}
	return p
}
