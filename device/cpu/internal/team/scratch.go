package team

import (
	"unsafe"

	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/ir"
)

const cacheLine = 64

// Scratch is memory that is handed out in pieces and taken back all at once.
// It grows to the most that was ever out, and allocates nothing after that.
type Scratch struct {
	block    []byte // as long as the most that was out
	used     int
	outgrown [][]byte
	_        [cacheLine]byte // keeps the workers' counters apart
}

// Take returns n elements with arbitrary contents, starting on a cache line.
func Take[T ir.Number](s *Scratch, n int) []T {
	start := s.used
	s.used += (n*int(unsafe.Sizeof(T(0))) + cacheLine - 1) &^ (cacheLine - 1)
	s.reserve(s.used)
	return ir.Reinterpret[T](s.block[start:s.used])[:n:n]
}

// Scope runs f, and takes back what it took.
func (s *Scratch) Scope(f func()) {
	used := s.used
	f()
	s.used = used
}

// reserve makes room. Pieces that are out stay valid, in the old block.
func (s *Scratch) reserve(bytes int) {
	if bytes <= cap(s.block) {
		s.block = s.block[:max(bytes, len(s.block))]
		return
	}
	block, err := memory.Alloc(bytes + bytes/8)
	if err != nil {
		panic(err) // the stream reports it as the kernel's failure
	}
	s.block, s.outgrown = block[:bytes:len(block)], append(s.outgrown, s.block)
}

// reset takes everything back.
func (s *Scratch) reset() {
	for _, block := range s.outgrown {
		memory.Discard(block)
	}
	s.used, s.outgrown = 0, nil
}
