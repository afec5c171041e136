package cpu

import (
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/device/internal/sweep"
	"github.com/eddy/eddy/ir"
)

// block is a rectangle of a sweep's index space.
type block struct {
	plane, row, col int
	rows, cols      int
	skip            int // rows that lie between two of the block's
	strip, tile     int // which task's it is, down and across the plane
	startsStrip     bool
}

// blockSweep runs a sweep's instructions on one block, each with a vector kernel.
type blockSweep[T ir.Number] struct {
	*sweep.Sweep
	functions []function[T] // for each instruction; nil for a reduction
	folds     []simd.Func   // for each instruction that is a reduction
	// Each value, load or instruction, lies in memory at its access, or else in its slot of scratch memory.
	accesses                []*sweep.Access
	slotOf                  []int
	slots                   int
	foldsRows, foldsColumns bool
}

// newBlockSweep returns nil if a function has no kernel.
func newBlockSweep[T ir.Number](s *sweep.Sweep) *blockSweep[T] {
	b := &blockSweep[T]{Sweep: s, accesses: slices.Clone(s.Loads), functions: make([]function[T], len(s.Instructions))}
	for i, in := range s.Instructions {
		b.accesses = append(b.accesses, in.Store)
		fold, folds := in.Fold()
		b.folds = append(b.folds, binaryFuncs[fold])
		if folds {
			continue
		}
		if b.functions[i] = functionOf[T](in.Primitive); b.functions[i] == nil {
			return nil
		}
	}
	if slices.ContainsFunc(s.Accesses(), func(a *sweep.Access) bool { return a.Strides[len(a.Strides)-1] > 1 }) {
		return nil
	}
	if folded := s.Folded(); folded != nil {
		b.foldsRows, b.foldsColumns = folded[len(folded)-2], folded[len(folded)-1]
	}
	b.slotOf, b.slots = s.Slots(func(value int) bool { return b.accesses[value] == nil }, func(int) bool { return false })
	return b
}

// run takes scratch memory with room for its slots.
func (s *blockSweep[T]) run(scratch *team.Scratch, buffers *loopBuffers[T], slots []T, b block) {
	size := simd.Pitch(b.rows * b.cols)
	value := func(i int) simd.Matrix[T] {
		if a := s.accesses[i]; a != nil {
			m := s.plane(buffers, a, b.plane).At(b.row, b.col)
			m.Row *= 1 + b.skip
			return m
		}
		return simd.Rows(slots[s.slotOf[i]*size:], b.cols)
	}
	for i, in := range s.Instructions {
		if s.functions[i] == nil {
			s.fold(scratch, s.folds[i], s.plane(buffers, in.Store, b.plane), value(in.Args[0]), b)
		} else {
			s.functions[i](value(len(s.Loads)+i), value(in.Args[0]), value(in.Args[1]), b.rows, b.cols)
		}
	}
}

// plane is the matrix that an access sees in one turn of the outer axes.
func (s *blockSweep[T]) plane(buffers *loopBuffers[T], a *sweep.Access, plane int) simd.Matrix[T] {
	outer, offset := len(s.Shape)-2, a.Offset
	for axis := outer - 1; axis >= 0; axis-- {
		offset += plane % s.Shape[axis] * a.Strides[axis]
		plane /= s.Shape[axis]
	}
	return simd.Matrix[T]{Data: buffers.find(a.Buffer)[offset:], Row: a.Strides[outer], Col: a.Strides[outer+1]}
}

// fold reduces a block into its place among a plane's results, or among its partial results.
func (s *blockSweep[T]) fold(scratch *team.Scratch, f simd.Func, results, x simd.Matrix[T], b block) {
	row, col := b.row, b.col
	if s.foldsRows {
		row = b.strip
	}
	if s.foldsColumns {
		col = b.tile
	}
	switch to := any(results.At(row, col)).(type) {
	case simd.Matrix[float32]:
		foldBlock(scratch, f, to, any(x).(simd.Matrix[float32]), b, s.foldsRows, s.foldsColumns)
	case simd.Matrix[float64]:
		foldBlock(scratch, f, to, any(x).(simd.Matrix[float64]), b, s.foldsRows, s.foldsColumns)
	}
}

// foldBlock folds the columns of x, or its rows, or both, or neither where only outer axes are reduced.
func foldBlock[T simd.Float](s *team.Scratch, f simd.Func, to, x simd.Matrix[T], b block, foldsRows, foldsColumns bool) {
	switch {
	case !foldsRows && foldsColumns:
		simd.Fold(f, to, x, x, b.rows, b.cols)
	case !foldsRows:
		simd.Copy(to, x, b.rows, b.cols)
	default:
		s.Scope(func() {
			cols := b.cols
			if foldsColumns {
				column := simd.Rows(team.Take[T](s, b.rows), 1)
				simd.Fold(f, column, x, x, b.rows, cols)
				x, cols = column, 1
			}
			if b.startsStrip {
				foldDown(s, f, to.Data, x, b.rows, cols)
				return
			}
			line, sum := team.Take[T](s, cols), simd.Rows(to.Data, 0)
			foldDown(s, f, line, x, b.rows, cols)
			simd.Map(f, sum, sum, simd.Rows(line, 0), 1, cols, 0)
		})
	}
}
