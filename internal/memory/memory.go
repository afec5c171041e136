// Package memory allocates the large blocks that hold tensors. Where a block would take the
// process past one of its limits, and so have it killed, the allocation returns an error instead.
package memory

import (
	"cmp"
	"errors"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"unsafe"
)

const (
	cacheLine   = 64
	hugePage    = 2 << 20
	leastMapped = 1 << 20 // a smaller block is not worth the system calls
)

// ErrExhausted is wrapped by the error of an allocation that does not fit.
var ErrExhausted = errors.New("out of memory")

// Alloc returns zeros on Go's heap that start on a cache line, in huge pages where the system has them.
func Alloc(bytes int) ([]byte, error) {
	if process.needsCheck(bytes) {
		if err := process.reserve(bytes, onHeap); err != nil {
			return nil, err
		}
		defer process.allocated(bytes, onHeap)
	}
	block := make([]byte, bytes+cacheLine)
	if bytes >= hugePage {
		adviseHugePages(block)
	}
	skip := int(-uintptr(unsafe.Pointer(&block[0])) % cacheLine)
	return block[skip : skip+bytes : skip+bytes], nil
}

// Check returns an error if [Alloc] would now refuse that many bytes.
func Check(bytes int) error {
	if !process.needsCheck(bytes) {
		return nil
	}
	if err := process.reserve(bytes, onHeap); err != nil {
		return err
	}
	process.cancel(bytes)
	return nil
}

// Available is how many more bytes the tightest limit allows, without collecting garbage.
func Available() int { return process.available() }

var trimming atomic.Bool

// Trim gives the garbage on Go's heap back to the system, in the background. After a burst of work the
// collector would take minutes to do that, since it waits for the heap to grow as large again.
func Trim() {
	if trimming.CompareAndSwap(false, true) {
		go func() {
			defer trimming.Store(false)
			debug.FreeOSMemory()
		}()
	}
}

// Block is working memory with one owner. A large one lies outside Go's heap, so that the system gets it back as soon
// as it is freed, and so that it does not raise the amount of garbage that the collector allows. A nil block is empty.
type Block struct {
	bytes   []byte
	mapped  bool
	cleanup runtime.Cleanup
}

// NewBlock returns zeros that start on a cache line. The collector frees a block that becomes unreachable.
func NewBlock(bytes int) (*Block, error) {
	if !canMap || bytes < leastMapped {
		data, err := Alloc(bytes)
		if err != nil {
			return nil, err
		}
		return &Block{bytes: data}, nil
	}
	if err := process.reserve(bytes, offHeap); err != nil {
		return nil, err
	}
	data, err := mapPages(bytes)
	if err != nil {
		process.cancel(bytes)
		return nil, err
	}
	process.allocated(bytes, offHeap)
	adviseHugePages(data)
	b := &Block{bytes: data, mapped: true}
	b.cleanup = runtime.AddCleanup(b, unmap, data)
	return b, nil
}

// Bytes is valid until the block is freed, and only while the block itself is reachable.
func (b *Block) Bytes() []byte {
	if b == nil {
		return nil
	}
	return b.bytes
}

// Free gives the memory back, and leaves the block empty.
func (b *Block) Free() {
	if b == nil {
		return
	}
	if b.mapped {
		b.cleanup.Stop()
		unmap(b.bytes)
	}
	*b = Block{}
}

func unmap(data []byte) {
	unmapPages(data)
	process.unmapped(len(data))
}

// Overlaps lists the pairs of indices, the lower one first, at which two blocks share a byte.
func Overlaps(blocks [][]byte) (pairs [][2]int) {
	type extent struct {
		start, end uintptr
		index      int
	}
	extents := make([]extent, 0, len(blocks))
	for i, block := range blocks {
		if len(block) > 0 {
			start := uintptr(unsafe.Pointer(&block[0]))
			extents = append(extents, extent{start, start + uintptr(len(block)), i})
		}
	}
	slices.SortFunc(extents, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	for i, a := range extents {
		for _, b := range extents[i+1:] {
			if b.start >= a.end {
				break
			}
			pairs = append(pairs, [2]int{min(a.index, b.index), max(a.index, b.index)})
		}
	}
	return pairs
}
