// Package cpu is the device that runs on the host's cores, with AVX-512, AVX2 or NEON
// where the processor has them. It follows GOMAXPROCS, and its results have the
// same bits at any number of threads.
package cpu

import (
	"fmt"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// Device is the CPU.
type Device struct{}

// Name is "cpu".
func (Device) Name() string { return "cpu" }

// Instructions names the kernels in use: "avx512", "avx2", "neon" or "portable".
func Instructions() string { return simd.Path() }

// Compile implements [device.Device].
func (Device) Compile(r device.Request) (device.Kernel, error) {
	if k := compile(r.Primitive, signature{in: r.Operands, out: r.Result, precision: r.Precision}); k != nil {
		return k, nil
	}
	return nil, device.Decline("the CPU has no %s of %v", r.Primitive.Name(), r.Operands)
}

// TakesExtendedRequests implements [device.Extended].
func (Device) TakesExtendedRequests() {}

// NewStream implements [device.Device].
func (Device) NewStream() (device.Stream, error) { return new(stream), nil }

// stream runs each kernel as it is launched, on the caller's goroutine and the process's helpers.
type stream struct {
	team    team.Team
	call    call
	started bool
}

func (s *stream) Launch(k device.Kernel, c device.Call) (err error) {
	defer func() {
		clear(s.call.in)
		s.call.out, s.call.furtherResults = nil, nil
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
	s.call = call{&s.team, c.Results[0].Bytes(), s.call.in[:0], c.Results[1:]}
	for _, operand := range c.Operands {
		s.call.in = append(s.call.in, operand.Bytes())
	}
	k.(kernel)(&s.call)
	return nil
}

func (s *stream) Wait() error {
	s.started = false
	return nil
}

// Close frees the scratch memory at once.
func (s *stream) Close() error {
	s.team.Close()
	return nil
}

// cachedElements is about how many elements stay in one core's cache.
const cachedElements = 64 << 10

// kernel fills a call's result. It fails by panicking, which the stream turns into an error.
type kernel func(*call)

// call is one run of a kernel.
type call struct {
	*team.Team
	out            []byte
	in             [][]byte
	furtherResults []device.Buffer
}

func result[T ir.Number](c *call) []T         { return ir.Reinterpret[T](c.out) }
func operand[T ir.Number](c *call, i int) []T { return ir.Reinterpret[T](c.in[i]) }

// signature is the types at which a primitive is compiled.
type signature struct {
	in        []ir.Type
	out       ir.Type
	precision device.Precision
	strided   *ir.Strided // the windows of the tensors, or nil if all are dense
}

// windows says where the tensors of p lie.
func (s signature) windows(p ir.Primitive) ir.Strided {
	if s.strided != nil {
		return *s.strided
	}
	return ir.AsStrided(p, s.in, s.out)
}

// rounds reports whether products of T may, and can, be taken in bfloat16.
func rounds[T simd.Float](s signature) bool {
	return s.precision == device.BFloat16 && simd.CanRound[T]()
}
