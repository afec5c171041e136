package cpu

import (
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/device/internal/loopnest"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// folding is one pass of a reduction. It takes [outer, length, inner] to
// [outer, parts, inner], by folding each run of up to limit along the middle axis.
type folding struct{ outer, length, inner, limit int }

func (f folding) parts() int { return intmath.CeilDiv(f.length, f.limit) }

// foldings plans a reduction. Long axes take several passes, which keeps
// rounding errors small and gives a split that no number of cores changes.
func foldings(from, to ir.Shape) []folding {
	list := loops(from, from.Strides(), loopnest.BroadcastStrides(to, len(from)))
	var passes []folding
	inner := 1
	for i, l := range slices.Backward(list) {
		if l.strides[1] != 0 {
			inner *= l.count
			continue
		}
		for length := l.count; length > 1; {
			pass := folding{count(list[:i]), length, inner, max(team.Grain/inner, 128)}
			passes = append(passes, pass)
			length = pass.parts()
		}
	}
	return passes
}

func reduce[T simd.Float](p ir.Reduce, s signature) kernel {
	passes, f := foldings(s.in[0].Shape, s.out.Shape), binaryFuncs[p.Fold]
	if len(passes) == 0 {
		return compile(ir.Copy{}, s)
	}
	return func(c *call) {
		src := operand[T](c, 0)
		for i, pass := range passes {
			dst := result[T](c)
			if i+1 < len(passes) {
				dst = team.Take[T](&c.Scratch, pass.outer*pass.parts()*pass.inner)
			}
			fold(c.Team, f, pass, dst, src)
			src = dst
		}
	}
}

func fold[T simd.Float](t *team.Team, f simd.Func, p folding, dst, src []T) {
	parts := p.parts()
	if parts == 1 && p.inner == 1 {
		t.Range(p.outer, p.length, func(_ *team.Scratch, lo, hi int) {
			rows := simd.Rows(src[lo*p.length:], p.length)
			simd.Fold(f, simd.Rows(dst[lo:], 1), rows, rows, hi-lo, p.length)
		})
		return
	}
	width := min(p.inner, 1024)
	across := intmath.CeilDiv(p.inner, width)
	t.Range(p.outer*parts*across, min(p.length, p.limit)*width, func(s *team.Scratch, lo, hi int) {
		for block := lo; block < hi; block++ {
			part, col := block/across, block%across*width
			start := part % parts * p.limit
			rows := simd.Rows(src, p.inner).At(part/parts*p.length+start, col)
			foldDown(s, f, dst[part*p.inner+col:], rows, min(p.limit, p.length-start), min(width, p.inner-col))
		}
	})
}

// foldDown folds the rows of src into one.
func foldDown[T simd.Float](s *team.Scratch, f simd.Func, dst []T, src simd.Matrix[T], rows, n int) {
	sum := simd.Rows(dst, 0)
	if src.Row == 1 {
		simd.Fold(f, sum, src, src, 1, rows)
		return
	}
	// Each short row would wait for the last one's sum, so several are folded as one.
	if together := 16 * max(8/n, 1); n <= 64 && src.Row == n && rows >= 4*together {
		s.Scope(func() {
			wide, whole := team.Take[T](s, together*n), rows/together
			foldRows(f, wide, simd.Rows(src.Data, together*n), whole, together*n)
			foldRows(f, dst, simd.Rows(wide, n), together, n)
			if whole*together < rows {
				simd.Map(f, sum, sum, src.At(whole*together, 0), rows-whole*together, n, 0)
			}
		})
		return
	}
	foldRows(f, dst, src, rows, n)
}

func foldRows[T simd.Float](f simd.Func, dst []T, src simd.Matrix[T], rows, n int) {
	sum := simd.Rows(dst, 0)
	copy(dst[:n], src.Data)
	if rows > 1 {
		simd.Map(f, sum, sum, src.At(1, 0), rows-1, n, 0)
	}
}

// foldDownPairwise is [foldDown] by halves, which keeps the rounding errors of a long sum small.
func foldDownPairwise[T simd.Float](s *team.Scratch, f simd.Func, dst []T, src simd.Matrix[T], rows, n int) {
	const longest = 256
	if rows <= longest {
		foldDown(s, f, dst, src, rows, n)
		return
	}
	s.Scope(func() {
		second, sum := team.Take[T](s, n), simd.Rows(dst, 0)
		foldDownPairwise(s, f, dst, src, rows/2, n)
		foldDownPairwise(s, f, second, src.At(rows/2, 0), rows-rows/2, n)
		simd.Map(f, sum, sum, simd.Rows(second, 0), 1, n, 0)
	})
}

// foldAlongPairwise folds each row of src into an element of dst, by halves.
func foldAlongPairwise[T simd.Float](s *team.Scratch, f simd.Func, dst []T, src simd.Matrix[T], rows, n int) {
	if n <= team.Grain {
		simd.Fold(f, simd.Rows(dst, 1), src, src, rows, n)
		return
	}
	s.Scope(func() {
		second, sum := team.Take[T](s, rows), simd.Rows(dst, 0)
		foldAlongPairwise(s, f, dst, src, rows, n/2)
		foldAlongPairwise(s, f, second, src.At(0, n/2), rows, n-n/2)
		simd.Map(f, sum, sum, simd.Rows(second, 0), 1, rows, 0)
	})
}
