// Package memory allocates the large blocks that hold tensors.
package memory

import (
	"fmt"
	"unsafe"
)

const (
	cacheLine = 64
	hugePage  = 2 << 20
)

// Check returns an error if the machine could never hold that many bytes.
func Check(bytes int) error {
	if limit := capacity(); bytes > limit {
		return fmt.Errorf("out of memory: %.1f GiB are needed, and the machine has %.1f", float64(bytes)/(1<<30), float64(limit)/(1<<30))
	}
	return nil
}

// Alloc returns zeros that start on a cache line, in huge pages where the system has them.
func Alloc(bytes int) ([]byte, error) {
	if err := Check(bytes); err != nil {
		return nil, err
	}
	block := make([]byte, bytes+cacheLine)
	if bytes >= hugePage {
		adviseHugePages(block)
	}
	skip := int(-uintptr(unsafe.Pointer(&block[0])) % cacheLine)
	return block[skip : skip+bytes : skip+bytes], nil
}

// Discard gives a dead block's memory back to the system now, where the collector would do so much later.
func Discard(block []byte) { adviseUnused(block) }
