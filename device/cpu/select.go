package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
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

func (g *selection[T]) gather(c *call) {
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
		for i, x := range src.Data[:len(g.index)] {
			dst.Data[g.index[i]] += x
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
