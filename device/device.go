// Package device is the contract between the executor and the hardware that it
// runs on: kernels compiled from primitives, and streams that run them.
//
// A plain [Device] computes in the host's memory. A [Remote] one has memory of
// its own, and a [Fuser] compiles a whole partition at once. Package devicetest
// holds any of them to the CPU's results.
package device

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eddy/eddy/ir"
)

// ErrDeclined is wrapped by the error of a device that has no kernel for a primitive, which then runs on the CPU.
var ErrDeclined = errors.New("declined")

// Decline returns an error that wraps [ErrDeclined] and gives the reason.
func Decline(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDeclined, fmt.Sprintf(format, args...))
}

// Device is a processor. It is comparable, and safe for concurrent use.
type Device interface {
	// Name is what annotations and plans call the device, such as "cuda:0".
	Name() string
	// Compile returns a kernel, or declines. It is not asked about inputs, literals or views.
	Compile(Request) (Kernel, error)
	// NewStream returns an idle stream.
	NewStream() (Stream, error)
}

// Extended is a device that understands three more kinds of request, and may decline those too: a primitive with
// several results, an [ir.Strided] one, and a whole [ir.Formula]. Any other device gets their parts, on dense tensors.
type Extended interface {
	Device
	// TakesExtendedRequests does nothing but mark the device.
	TakesExtendedRequests()
}

// Request is a primitive at the types that it is to run on.
type Request struct {
	Primitive ir.Primitive
	Operands  []ir.Type
	Result    ir.Type
	Precision Precision
	Op        ir.Named // the op.Op that the primitive comes from, or nil
}

// RequestFor describes the kernel that computes a value, and any further results that it has.
// Its primitive is an [ir.Strided] if one of the tensors has gaps, or starts at an address that is not aligned.
func RequestFor(v *ir.Value, precision Precision, further ...*ir.Value) Request {
	r := Request{v.Primitive, ir.TypesOf(v.Operands), v.Type, precision, v.Origin.Op}
	results := append([]*ir.Value{v}, further...)
	if !slices.ContainsFunc(v.Operands, isStrided) && !slices.ContainsFunc(results, isStrided) {
		return r
	}
	strided := ir.Strided{Of: v.Primitive}
	for _, operand := range v.Operands {
		strided.Operands = append(strided.Operands, operand.Location())
	}
	for _, result := range results {
		strided.Results = append(strided.Results, result.Location())
	}
	r.Primitive = strided
	return r
}

func isStrided(v *ir.Value) bool {
	return v.Window != nil && (!v.Window.IsDense(v.Type.Shape) || v.Window.Offset*v.Type.DType.Size()%Alignment != 0)
}

// Kernel is a compiled primitive, which only its device's streams understand.
// It is immutable, so that many streams may run it at once. It may be a [ScratchUser].
type Kernel any

// ScratchUser is a kernel that needs memory besides its tensors. The executor plans
// that with all the rest, so nothing is allocated once a run has begun.
type ScratchUser interface {
	// Needs returns the size of [Call.Scratch], and what [Call.Table] is to hold.
	Needs() (scratch int, table []byte)
}

// Call is the memory of one launch, all of it the device's.
type Call struct {
	Results  []Buffer // as [ir.ResultTypes] lists them, or a [Fuser]'s outputs. One may be an operand too, if [ir.CanOverwrite] holds
	Operands []Buffer
	Scratch  Buffer // holds anything at first
	Table    Buffer // is only read
}

// Stream runs kernels in the order in which they are launched. One goroutine uses it at a time.
type Stream interface {
	// Launch starts a kernel, and keeps none of the call's slices. A failure is reported here, or
	// by Wait: then, unless it is one for which [ir.Value.CanFail] holds, no kernel behind it has run.
	Launch(Kernel, Call) error
	// Wait returns when everything launched has finished, even if something failed.
	Wait() error
	// Close frees an idle stream.
	Close() error
}

// Fuser is a device whose compiler wants whole programs. Its Compile only accepts or declines,
// and it sees primitives as their ops gave them: neither fused nor moved to channels-last.
type Fuser interface {
	Device
	// Fuse compiles accepted primitives, views and literals into one kernel. Frozen parameters come
	// as literals. The kernel's operands are the inputs by slot, and its results the outputs.
	Fuse(partition *ir.Program, precision Precision) (Kernel, error)
}
