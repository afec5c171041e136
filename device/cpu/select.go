package cpu

import (
	"math/bits"
	"unsafe"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// shortestRun is the mean number of elements in a run from which whole runs move faster than single elements.
const shortestRun = 12

// selection is a gather or a scatter whose index is a vector, so that it moves whole rows. It serves embeddings,
// and also flips, rolls, paddings and patches, whose indices hold long runs of consecutive rows.
type selection[T ir.Number] struct {
	whole, picked axisView
	index         []int64
	runEnds       []int32 // for each place in the index, where its run ends
	movesRuns     bool
}

// gatherOrSelect gives an index vector its own kernels, and any other index the general one.
func gatherOrSelect[T ir.Number](p ir.Gather, s signature) kernel {
	general, whole, picked := gather[T](p, s), s.in[0].Shape, s.out.Shape
	if p.Scatter {
		whole, picked = picked, whole
	}
	if index := s.in[1].Shape.Raised(len(picked)); index.Size() != picked[p.Axis] || index[p.Axis] != picked[p.Axis] {
		return general
	}
	wholeView, pickedView := viewAlong(whole, p.Axis), viewAlong(picked, p.Axis)
	return func(c *call) {
		rows := &selection[T]{whole: wholeView, picked: pickedView, index: operand[int64](c, 1)}
		rows.findRuns(&c.Scratch)
		switch {
		case rows.isReversal():
			rows.reverse(c)
		case !p.Scatter:
			rows.gather(c)
		case s.out.DType == ir.Float32 && rows.hasLongSums(&c.Scratch):
			general(c)
		default:
			rows.scatter(c)
		}
	}
}

// findRuns also checks the index.
func (g *selection[T]) findRuns(s *team.Scratch) {
	g.runEnds = team.Take[int32](s, len(g.index))
	runs, end := 0, 0
	for i := len(g.index) - 1; i >= 0; i-- {
		checkPlace(g.index[i], g.whole.rows)
		if i+1 == len(g.index) || g.index[i+1] != g.index[i]+1 {
			end = i + 1
			runs++
		}
		g.runEnds[i] = int32(end)
	}
	g.movesRuns = len(g.index)*g.picked.cols >= shortestRun*runs
}

// hasLongSums reports whether more than [longScatter] rows meet in one place.
func (g *selection[T]) hasLongSums(s *team.Scratch) bool {
	counts := team.Take[int32](s, g.whole.rows)
	clear(counts)
	for _, place := range g.index {
		counts[place]++
		if counts[place] > longScatter {
			return true
		}
	}
	return false
}

// isReversal reports whether the selection reverses lines of contiguous elements, and so is its own transpose.
func (g *selection[T]) isReversal() bool {
	if g.whole.cols != 1 || len(g.index) != g.whole.rows {
		return false
	}
	for i, place := range g.index {
		if int(place) != len(g.index)-1-i {
			return false
		}
	}
	return true
}

func (g *selection[T]) reverse(c *call) {
	length := g.whole.rows
	c.Range(g.whole.matrices, length, func(_ *team.Scratch, lo, hi int) {
		for line := lo; line < hi; line++ {
			copyReversed(result[T](c)[line*length:][:length], operand[T](c, 0)[line*length:][:length])
		}
	})
}

// copyReversed moves elements of four bytes in pairs, as words whose halves it swaps.
func copyReversed[T ir.Number](dst, src []T) {
	done := 0
	if unsafe.Sizeof(T(0)) == 4 && len(dst) >= 8 {
		done = len(dst) &^ 7
		to, from := ir.Reinterpret[uint64](dst[:done]), ir.Reinterpret[uint64](src[len(src)-done:])
		for len(to) >= 4 && len(from) >= 4 {
			last := (*[4]uint64)(to[len(to)-4:])
			last[3], last[2] = bits.RotateLeft64(from[0], 32), bits.RotateLeft64(from[1], 32)
			last[1], last[0] = bits.RotateLeft64(from[2], 32), bits.RotateLeft64(from[3], 32)
			to, from = to[:len(to)-4], from[4:]
		}
	}
	for i := done; i < len(dst); i++ {
		dst[i] = src[len(src)-1-i]
	}
}

// hasSmallMatrices reports whether one call should move a run of many matrices, since their runs are too short for a call each.
func (g *selection[T]) hasSmallMatrices() bool {
	return g.movesRuns && max(g.whole.rows, g.picked.rows)*g.whole.cols <= team.Grain/2
}

// eachRun gives each task some whole matrices. It runs prepare on those, and then move on each run of them all.
func (g *selection[T]) eachRun(c *call, whole, picked []T, prepare func(whole []T), move func(whole, picked simd.Matrix[T], matrices, length int)) {
	wholeSize, pickedSize, cols := g.whole.start(1, 0), g.picked.start(1, 0), g.whole.cols
	group := max(team.Grain/2/max(wholeSize, pickedSize), 1)
	c.Range(intmath.CeilDiv(g.whole.matrices, group), team.Grain/2, func(_ *team.Scratch, lo, hi int) {
		for first := lo * group; first < min(hi*group, g.whole.matrices); first += group {
			count := min(group, g.whole.matrices-first)
			wholes, picks := simd.Rows(whole[first*wholeSize:][:count*wholeSize], wholeSize), simd.Rows(picked[first*pickedSize:], pickedSize)
			prepare(wholes.Data)
			for start := 0; start < len(g.index); start = int(g.runEnds[start]) {
				move(wholes.At(0, int(g.index[start])*cols), picks.At(0, start*cols), count, (int(g.runEnds[start])-start)*cols)
			}
		}
	})
}

func (g *selection[T]) gather(c *call) {
	if g.hasSmallMatrices() {
		g.eachRun(c, operand[T](c, 0), result[T](c), func([]T) {}, func(whole, picked simd.Matrix[T], matrices, length int) {
			simd.Copy(picked, whole, matrices, length)
		})
		return
	}
	rows, cols := g.picked.rows, g.picked.cols
	c.Range(g.picked.matrices*rows, cols, func(_ *team.Scratch, lo, hi int) {
		for matrix := lo / rows; matrix*rows < hi; matrix++ {
			dst, src := result[T](c)[g.picked.start(matrix, 0):], operand[T](c, 0)[g.whole.start(matrix, 0):]
			g.gatherRows(dst, src, max(lo-matrix*rows, 0), min(hi-matrix*rows, rows))
		}
	})
}

// gatherRows fills the rows of one picked matrix from lo up to hi.
func (g *selection[T]) gatherRows(dst, src []T, lo, hi int) {
	cols := g.picked.cols
	if cols == 1 && !g.movesRuns {
		dst = dst[lo:hi]
		for i, place := range g.index[lo:hi] {
			dst[i] = src[place]
		}
		return
	}
	for lo < hi {
		end := min(int(g.runEnds[lo]), hi)
		copy(dst[lo*cols:end*cols], src[int(g.index[lo])*cols:])
		lo = end
	}
}

func (g *selection[T]) scatter(c *call) {
	if g.hasSmallMatrices() {
		g.eachRun(c, result[T](c), operand[T](c, 0), func(whole []T) { clear(whole) }, func(whole, picked simd.Matrix[T], matrices, length int) {
			simd.Map(simd.Add, whole, whole, picked, matrices, length, 0)
		})
		return
	}
	g.whole.eachColumnRange(c, func(_ *team.Scratch, matrix, first, count int) {
		dst := simd.Rows(result[T](c)[g.whole.start(matrix, first):], g.whole.cols)
		simd.Clear(dst, g.whole.rows, count)
		g.addRows(dst, simd.Rows(operand[T](c, 0)[g.picked.start(matrix, first):], g.picked.cols), count)
	})
}

// addRows adds some columns of one picked matrix into the whole one.
func (g *selection[T]) addRows(dst, src simd.Matrix[T], cols int) {
	switch {
	case g.movesRuns:
		for lo := 0; lo < len(g.index); lo = int(g.runEnds[lo]) {
			sums := dst.At(int(g.index[lo]), 0)
			simd.Map(simd.Add, sums, sums, src.At(lo, 0), int(g.runEnds[lo])-lo, cols, 0)
		}
	case g.picked.cols == 1:
		sums, terms := dst.Data, src.Data[:len(g.index)]
		for i, place := range g.index {
			sums[place] += terms[i]
		}
	default:
		for i, place := range g.index {
			sums := dst.Data[int(place)*dst.Row:][:cols]
			for col, x := range src.Data[i*src.Row:][:cols] {
				sums[col] += x
			}
		}
	}
}
