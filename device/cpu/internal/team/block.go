package team

// Block is part of a kernel's result: element (i, j) is at Offset + i*Stride + j.
type Block struct{ Offset, Stride, Rows, Cols int }

// BlockFunc is told of each block of a result once, after its final values are written and while they are still
// in the cache. It runs on the worker that wrote them, so several calls may run at once. It may change the block.
type BlockFunc func(s *Scratch, b Block)

// Call calls f, unless f is nil or the block is empty, and takes back the scratch memory that f took.
func (f BlockFunc) Call(s *Scratch, b Block) {
	if f != nil && b.Rows > 0 {
		s.Scope(func() { f(s, b) })
	}
}
