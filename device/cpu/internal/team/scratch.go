package team

import (
	"fmt"
	"unsafe"

	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/ir"
)

const cacheLine = 64

// Scratch is memory that is handed out in pieces and taken back all at once.
// It grows to the most that was ever in use, and allocates nothing after that.
type Scratch struct {
	owner    *memory.Block
	block    []byte // the start of owner's memory, as long as the most that was in use
	used     int
	outgrown []*memory.Block // earlier blocks, which may still have pieces in use
	_        [cacheLine]byte // keeps the workers' counters apart
}

// Take returns n elements with arbitrary contents, starting on a cache line.
func Take[T ir.Number](s *Scratch, n int) []T {
	start := s.used
	s.used += (n*int(unsafe.Sizeof(T(0))) + cacheLine - 1) &^ (cacheLine - 1)
	if err := s.grow(s.used); err != nil {
		panic(err) // the stream reports it as the kernel's failure
	}
	return ir.Reinterpret[T](s.block[start:s.used])[:n:n]
}

// Scope runs f, and takes back what it took.
func (s *Scratch) Scope(f func()) {
	used := s.used
	f()
	s.used = used
}

// reserve grows the block ahead of need. If memory is short it does nothing, and leaves the failure to [Take].
func (s *Scratch) reserve(bytes int) { _ = s.grow(bytes) }

// grow makes the block at least that long. Pieces that are in use stay valid, in the old block.
func (s *Scratch) grow(bytes int) error {
	if bytes <= cap(s.block) {
		s.block = s.block[:max(bytes, len(s.block))]
		return nil
	}
	larger, err := memory.NewBlock(bytes + bytes/8)
	if err != nil {
		return fmt.Errorf("scratch memory: %w", err)
	}
	s.outgrown = append(s.outgrown, s.owner)
	s.owner, s.block = larger, larger.Bytes()[:bytes]
	return nil
}

// reset takes back every piece.
func (s *Scratch) reset() {
	for _, block := range s.outgrown {
		block.Free()
	}
	s.used, s.outgrown = 0, nil
}

func (s *Scratch) free() {
	s.reset()
	s.owner.Free()
	*s = Scratch{}
}

// Close frees the scratch memory of the team and of its workers.
func (t *Team) Close() {
	t.free()
	for _, worker := range t.workers {
		worker.free()
	}
}
