package device

import (
	"fmt"
	"unsafe"
)

// Alignment is the multiple of bytes at which tensors start in a [Remote] device's memory.
const Alignment = 256

// Buffer is a stretch of the host's memory or of a device's.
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
	if size == 0 {
		return Buffer{}
	}
	return Buffer{unsafe.Add(b.Address, offset), size}
}

// Overlaps reports whether the two buffers share a byte.
func (b Buffer) Overlaps(other Buffer) bool {
	from, otherFrom := uintptr(b.Address), uintptr(other.Address)
	return from < otherFrom+uintptr(other.Size) && otherFrom < from+uintptr(b.Size)
}
