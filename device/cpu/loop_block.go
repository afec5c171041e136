package cpu

import (
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/device/internal/sweep"
	"github.com/eddy/eddy/ir"
)

// block is a rectangle of an index space.
type block struct {
	plane, row, col int
	rows, cols      int
	skip            int // rows that lie between two of the block's
	strip, tile     int // which task's it is, down and across the plane
	startsStrip     bool
}

// blockProgram runs the sweeps of a phase on one block, each instruction with a vector kernel.
type blockProgram[T ir.Number] struct {
	outer  ir.Shape // the axes before the rows
	values []blockValue
	steps  []blockStep
	slots  int
}

// blockValue lies in memory at its access, or else in a slot of scratch memory.
type blockValue struct {
	access   *sweep.Access
	slot     int
	columns  int
	isFolded bool // it is a reduction's result, so the block has a place in it only along the axes that remain
}

// blockStep is an instruction, whose numbers are those of values.
type blockStep struct {
	function
	dst, a, b               int
	columns                 int
	foldsRows, foldsColumns bool
	isFold                  bool
}

// newBlockProgram returns nil if a function has no kernel, or a tensor's rows are not contiguous.
func newBlockProgram[T ir.Number](phase sweep.Phase) *blockProgram[T] {
	joined, sweepOf := phase.Joined()
	p := &blockProgram[T]{outer: phase[0].Shape[:len(phase[0].Shape)-2]}
	loads := len(joined.Loads)
	for i, a := range joined.Loads {
		p.values = append(p.values, blockValue{access: a, columns: sweepOf[i].Columns()})
	}
	for i, in := range joined.Instructions {
		s := sweepOf[loads+i]
		step := blockStep{dst: loads + i, a: in.Args[0], b: in.Args[1], columns: s.Columns()}
		primitive := in.Primitive
		if fold, ok := in.Fold(); ok {
			folded := s.Folded()
			primitive, step.isFold = fold, true
			step.foldsRows, step.foldsColumns = folded[len(folded)-2], folded[len(folded)-1]
		}
		var known bool
		step.function, known = functionOf(primitive)
		if !known {
			return nil
		}
		p.steps = append(p.steps, step)
		p.values = append(p.values, blockValue{access: in.Store, columns: s.Columns(), isFolded: step.isFold})
	}
	if hasStridedColumns(joined) {
		return nil
	}
	slots, count := joined.Slots(func(value int) bool { return p.values[value].access == nil }, func(int) bool { return false })
	for i, slot := range slots {
		p.values[i].slot = slot
	}
	p.slots = count
	p.foldProducts()
	return p
}

func hasStridedColumns(s *sweep.Sweep) bool {
	return slices.ContainsFunc(s.Accesses(), func(a *sweep.Access) bool { return a.Strides[len(a.Strides)-1] > 1 })
}

// foldProducts makes one step of a product and the sum that directly follows it, if nothing else needs the product.
func (p *blockProgram[T]) foldProducts() {
	const narrowest = 64 // Shorter rows would each wait for the last one's sum.
	isContiguous := func(value int) bool {
		a := p.values[value].access
		return a == nil || a.Strides[len(a.Strides)-1] == 1
	}
	for i := len(p.steps) - 1; i > 0; i-- {
		product, sum := p.steps[i-1], &p.steps[i]
		if !sum.isFold || sum.Func != simd.Add || product.isFold || product.Func != simd.Mul || sum.a != product.dst || p.values[product.dst].access != nil {
			continue
		}
		usedLater := slices.ContainsFunc(p.steps[i+1:], func(s blockStep) bool { return s.a == product.dst || s.b == product.dst })
		hasKernel := sum.foldsColumns && isContiguous(product.a) && isContiguous(product.b) ||
			sum.foldsRows && !sum.foldsColumns && sum.columns >= narrowest
		if hasKernel && !usedLater {
			sum.Func, sum.a, sum.b = simd.MulAdd, product.a, product.b
			p.steps = slices.Delete(p.steps, i-1, i)
		}
	}
}

// usualValues is how many values a caller of run should have room for, to spare it an allocation.
const usualValues = 96

// run takes scratch memory with room for the slots, and room for a view of each value.
func (p *blockProgram[T]) run(s *team.Scratch, buffers *loopBuffers[T], slots []T, views []simd.Matrix[T], b *block) {
	views = slices.Grow(views[:0], len(p.values))[:len(p.values)]
	slotSize := simd.Pitch(b.rows * b.cols)
	for i := range p.values {
		v, view := &p.values[i], &views[i]
		if v.access == nil {
			view.Data, view.Row, view.Col = slots[v.slot*slotSize:], min(b.cols, v.columns), 1
			continue
		}
		strides, offset, plane := v.access.Strides, v.access.Offset, b.plane
		for axis, n := range slices.Backward(p.outer) {
			offset += plane % n * strides[axis]
			plane /= n
		}
		rowStride, columnStride := strides[len(p.outer)], strides[len(p.outer)+1]
		if !v.isFolded {
			offset += b.row*rowStride + b.col*columnStride
		}
		view.Data, view.Row, view.Col = buffers.find(v.access.Buffer)[offset:], rowStride*(1+b.skip), columnStride
	}
	for i := range p.steps {
		step := &p.steps[i]
		dst, x, y, cols := &views[step.dst], &views[step.a], &views[step.b], min(b.cols, step.columns)
		if !step.isFold {
			apply(&step.function, dst, x, y, b.rows, cols)
		} else if single, ok := any(dst).(*simd.Matrix[float32]); ok {
			foldBlock(s, step, single, any(x).(*simd.Matrix[float32]), any(y).(*simd.Matrix[float32]), b, cols)
		} else {
			foldBlock(s, step, any(dst).(*simd.Matrix[float64]), any(x).(*simd.Matrix[float64]), any(y).(*simd.Matrix[float64]), b, cols)
		}
	}
}

// foldBlock reduces x, or its products with y, into the block's place among a plane's results or partial results.
// It folds the columns, or the rows, or both, or neither where only outer axes are reduced.
func foldBlock[T simd.Float](s *team.Scratch, step *blockStep, results, x, y *simd.Matrix[T], b *block, cols int) {
	row, col := b.row, b.col
	if step.foldsRows {
		row = b.strip
	}
	if step.foldsColumns {
		col = b.tile
	}
	to, f := results.At(row, col), step.Func
	switch {
	case !step.foldsRows && step.foldsColumns:
		simd.Fold(f, to, *x, *y, b.rows, cols)
	case !step.foldsRows:
		simd.Copy(to, *x, b.rows, cols)
	case !step.foldsColumns && f == simd.MulAdd:
		if b.startsStrip {
			clear(to.Data[:cols])
		}
		simd.Map(f, simd.Rows(to.Data, 0), *x, *y, b.rows, cols, 0)
	default:
		s.Scope(func() {
			terms := *x
			if step.foldsColumns {
				terms = simd.Rows(team.Take[T](s, b.rows), 1)
				simd.Fold(f, terms, *x, *y, b.rows, cols)
				cols = 1
			}
			if f == simd.MulAdd {
				f = simd.Add
			}
			if b.startsStrip {
				foldDown(s, f, to.Data, terms, b.rows, cols)
				return
			}
			line, sum := team.Take[T](s, cols), simd.Rows(to.Data, 0)
			foldDown(s, f, line, terms, b.rows, cols)
			simd.Map(f, sum, sum, simd.Rows(line, 0), 1, cols, 0)
		})
	}
}
