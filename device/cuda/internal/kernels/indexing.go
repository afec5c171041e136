package kernels

import (
	"math/bits"
	"slices"

	"github.com/eddy/eddy/device/internal/loopnest"
	"github.com/eddy/eddy/ir"
)

const (
	blockThreads = 256
	maxRank      = 8 // of a nest, once contiguous axes are merged
	maxOperands  = 5 // tensors that a nest walks
)

// Divisor divides by multiplying: n / Value is the high word of 2n × Magic, shifted. ShortMagic does the same for 31 bits.
type Divisor struct {
	Value             int
	Magic             uint64
	ShortMagic, Shift uint32
}

func by(d int) Divisor {
	shift := log2(d)
	magic, rest := bits.Div64(1<<shift>>1, 1<<shift<<63, uint64(d))
	magic += min(rest, 1)
	return Divisor{d, magic, uint32((magic-1)>>32 + 1), uint32(shift)}
}

// Nest walks strided tensors together. Its innermost loop comes first.
type Nest struct {
	Rank    int32
	Counts  [maxRank]Divisor
	Strides [maxRank][maxOperands]int
}

// loop is one level of a nest, with its stride in each tensor.
type loop struct {
	count   int
	strides [maxOperands]int
}

// loops is [loopnest.Merge] in the kernels' order, with the innermost loop first. There is at least one.
func loops(shape ir.Shape, strides ...[]int) []loop {
	var list []loop
	for _, merged := range slices.Backward(loopnest.Merge(shape, strides...)) {
		l := loop{count: merged.Count}
		copy(l.strides[:], merged.Strides)
		list = append(list, l)
	}
	if list == nil {
		return []loop{{count: 1}}
	}
	return list
}

func steps(list []loop) int {
	count := 1
	for _, l := range list {
		count *= l.count
	}
	return count
}

func (b *builder) nest(list []loop) (n Nest) {
	if len(list) > maxRank {
		b.decline("its tensors have more than %d axes that cannot be merged", maxRank)
		return n
	}
	for i, l := range list {
		n.Rank, n.Counts[i], n.Strides[i] = n.Rank+1, by(l.count), l.strides
	}
	return n
}

var broadcastStrides = loopnest.BroadcastStrides

// Cells numbers the threads over a batch of channels-last images. Channels counts a thread's group of channels as one.
type Cells struct {
	Channels, Width, Height Divisor
	Count                   int
}

func cellsOf(im ir.Images, lanes int) Cells {
	return Cells{by(im.C / lanes), by(im.W), by(im.H), im.N * im.H * im.W * im.C / lanes}
}

// lanesFor is how many channels a thread takes.
func lanesFor(channels int) int {
	if channels%4 == 0 {
		return 4
	}
	return 1
}

// log2 rounds up.
func log2(n int) int { return bits.Len(uint(n - 1)) }
