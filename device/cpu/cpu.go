// Package cpu is the device that runs on the host's cores, with AVX-512 or AVX2
// where the processor has them. It follows GOMAXPROCS, and its results have the
// same bits at any number of threads.
package cpu

import (
	"fmt"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/ir"
)

// Device is the CPU.
type Device struct{}

// Name is "cpu".
func (Device) Name() string { return "cpu" }

// Instructions names the kernels in use: "avx512", "avx2" or "portable".
func Instructions() string { return simd.Path() }

// Compile implements [device.Device].
func (Device) Compile(p ir.Primitive, operands []ir.Type, result ir.Type) (device.Kernel, error) {
	if k := compile(p, signature{operands, result}); k != nil {
		return k, nil
	}
	return nil, fmt.Errorf("cpu %w %s of %v", device.ErrDeclined, p.Name(), operands)
}

// Alloc implements [device.Device].
func (Device) Alloc(bytes int) (device.Buffer, error) {
	block, err := memory.Alloc(bytes)
	return device.HostBuffer(block), err
}

// Free implements [device.Device].
func (Device) Free(b device.Buffer) { memory.Discard(b.Bytes()) }

// NewStream implements [device.Device].
func (Device) NewStream() device.Stream { return new(stream) }

// stream runs each kernel as it is launched, on the caller's goroutine and the process's helpers.
type stream struct {
	team    team.Team
	call    call
	started bool
}

func (s *stream) Launch(k device.Kernel, result device.Buffer, operands []device.Buffer) (err error) {
	defer func() {
		clear(s.call.in)
		s.call.out = nil
		s.team.Reset()
		switch failure := recover().(type) {
		case nil:
		case error:
			err = failure
		default:
			err = fmt.Errorf("%v", failure)
		}
	}()
	if !s.started {
		s.team.FollowRuntime()
		s.started = true
	}
	s.call = call{&s.team, result.Bytes(), s.call.in[:0]}
	for _, operand := range operands {
		s.call.in = append(s.call.in, operand.Bytes())
	}
	k.(kernel)(&s.call)
	return nil
}

func (s *stream) Wait() error {
	s.started = false
	return nil
}

// cachedElements is about how many elements stay in one core's cache.
const cachedElements = 64 << 10

// kernel fills a call's result. It fails by panicking, which the stream turns into an error.
type kernel func(*call)

// call is one run of a kernel.
type call struct {
	*team.Team
	out []byte
	in  [][]byte
}

func result[T ir.Number](c *call) []T         { return ir.Reinterpret[T](c.out) }
func operand[T ir.Number](c *call, i int) []T { return ir.Reinterpret[T](c.in[i]) }

// signature is the types at which a primitive is compiled.
type signature struct {
	in  []ir.Type
	out ir.Type
}
