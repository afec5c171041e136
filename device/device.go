// Package device is the contract between the executor and the hardware that it
// runs on: memory, kernels compiled from primitives, and streams that run them.
package device

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/eddy/eddy/ir"
)

// ErrDeclined is wrapped by the error of a device that has no kernel for a primitive.
var ErrDeclined = errors.New("declined")

// Device is a processor with its memory. It is safe for concurrent use.
type Device interface {
	// Name is what annotations call the device.
	Name() string
	// Compile accepts a primitive at these types, or declines it.
	Compile(p ir.Primitive, operands []ir.Type, result ir.Type) (Kernel, error)
	// Alloc returns memory that is aligned to [Alignment].
	Alloc(bytes int) (Buffer, error)
	// Free takes back what Alloc returned, or an empty buffer.
	Free(Buffer)
	// NewStream returns an idle stream.
	NewStream() Stream
}

// Alignment is the multiple of bytes at which the executor places tensors.
const Alignment = 64

// Kernel is a compiled primitive, which only its device's streams understand.
// It is immutable, so that many streams may run it at once.
type Kernel any

// Stream runs kernels in the order in which they are launched. One goroutine uses it at a time.
type Stream interface {
	// Launch starts a kernel. Its failure is reported here or by Wait.
	Launch(k Kernel, result Buffer, operands []Buffer) error
	// Wait returns when everything launched has finished.
	Wait() error
}

// Buffer is a stretch of a device's memory.
type Buffer struct {
	Address unsafe.Pointer
	Size    int
}

// HostBuffer describes bytes of the host's memory.
func HostBuffer(data []byte) Buffer { return Buffer{unsafe.Pointer(unsafe.SliceData(data)), len(data)} }

// Bytes is the inverse of [HostBuffer].
func (b Buffer) Bytes() []byte { return unsafe.Slice((*byte)(b.Address), b.Size) }

// Slice returns size bytes of b, from offset on.
func (b Buffer) Slice(offset, size int) Buffer {
	if offset < 0 || size > b.Size-offset {
		panic(fmt.Sprintf("device: %d bytes from %d on are outside a buffer of %d", size, offset, b.Size))
	}
	return Buffer{unsafe.Add(b.Address, offset), size}
}

// Overlaps reports whether the two buffers share a byte.
func (b Buffer) Overlaps(other Buffer) bool {
	from, otherFrom := uintptr(b.Address), uintptr(other.Address)
	return from < otherFrom+uintptr(other.Size) && otherFrom < from+uintptr(b.Size)
}
