package cpu

import (
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/device/internal/sweep"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

const (
	// blockElements is the size of a block of a sweep with several instructions, whose values then stay in the nearest caches.
	blockElements = 4096
	// longestRow is the most elements of a row on which several sweeps take turns.
	longestRow = 4 * blockElements
	// foldedColumns is the width of a block whose rows are folded together. It leaves the block several rows.
	foldedColumns = 512
)

var sweepOptions = sweep.Options{
	FitsRows:  func(rows, columns int) bool { return columns <= blockElements || columns <= longestRow && rows >= 32 },
	FoldsDown: true,
}

// fusedLoop compiles a fused loop. It returns nil for one that the CPU cannot run.
func fusedLoop[T ir.Number](p ir.Loop, s signature) kernel {
	windows := s.windows(p)
	schedule, err := sweep.Of(p, windows.Operands, windows.Results, sweepOptions)
	if err != nil {
		return nil
	}
	return scheduled[T](schedule)
}

func embedSum[T ir.Number](p ir.EmbedSum, s signature) kernel {
	add := scheduled[T](sweep.OfEmbedSum(p, s.in, s.out))
	return func(c *call) {
		clearBytes(c, c.out)
		add(c)
	}
}

// scheduled returns the kernel that runs a schedule's phases in turn, or nil if one of their functions has no kernel.
func scheduled[T ir.Number](schedule sweep.Schedule) kernel {
	m := &loopMemory{constants: schedule.Constants}
	for _, elements := range schedule.Temporaries {
		m.addTemporary(elements)
	}
	phases := make([]*phase[T], len(schedule.Phases))
	for i, sweeps := range schedule.Phases {
		phases[i] = newPhase[T](sweeps, m)
		if phases[i] == nil {
			return nil
		}
	}
	return func(c *call) {
		buffers := loopBuffers[T]{c, m, team.Take[T](&c.Scratch, m.elements)}
		for _, p := range phases {
			p.run(buffers)
		}
	}
}

// loopMemory is what a loop needs besides its operands and results.
type loopMemory struct {
	constants [][]byte
	starts    []int // of each temporary
	elements  int   // of all temporaries
}

func (m *loopMemory) addTemporary(elements int) sweep.Buffer {
	m.starts = append(m.starts, m.elements)
	m.elements += simd.Pitch(elements)
	return sweep.Buffer{Kind: sweep.Temporary, Index: len(m.starts) - 1}
}

// loopBuffers finds the buffers of one run of a loop.
type loopBuffers[T ir.Number] struct {
	*call
	memory      *loopMemory
	temporaries []T
}

func (b *loopBuffers[T]) find(buffer sweep.Buffer) []T {
	switch buffer.Kind {
	case sweep.Operand:
		return operand[T](b.call, buffer.Index)
	case sweep.Temporary:
		return b.temporaries[b.memory.starts[buffer.Index]:]
	case sweep.Constant:
		return ir.Reinterpret[T](b.memory.constants[buffer.Index])
	}
	if buffer.Index == 0 {
		return result[T](b.call)
	}
	return ir.Reinterpret[T](b.furtherResults[buffer.Index-1].Bytes())
}

// phase runs one sweep, or several on the same rows. It cuts the index space into blocks of height × width,
// and a task takes a strip of blocks, one below the other. All of that follows from shapes alone, so sums keep their order.
type phase[T ir.Number] struct {
	program                    *blockProgram[T]
	planes, rows               int // the planes are the turns of the outer axes
	height, width, stripHeight int
	strips, across             int // tasks down and across a plane
	columns                    int // of the widest sweep
	finishes                   []finish
}

// finish reduces the partial results that a phase's tasks have left.
type finish struct {
	to, from sweep.Buffer
	size     int // of the partial results
	run      kernel
}

func newPhase[T ir.Number](sweeps sweep.Phase, m *loopMemory) *phase[T] {
	first := sweeps[0]
	if len(sweeps) == 1 && hasStridedColumns(first) {
		first.SplitColumns(1) // The vector kernels need contiguous rows.
	}
	p := &phase[T]{planes: first.Shape[:len(first.Shape)-2].Size(), rows: first.Rows()}
	p.cut(sweeps)
	p.program = newBlockProgram[T](sweeps)
	if p.program == nil {
		return nil
	}
	for _, s := range sweeps {
		p.redirectFolds(s, m)
	}
	return p
}

// cut chooses the blocks and the strips.
func (p *phase[T]) cut(sweeps sweep.Phase) {
	const enoughStrips, tallestStrip = 64, 128
	size, columns, foldsDown := team.Grain, 0, false
	for _, s := range sweeps {
		folded := s.Folded()
		columns = max(columns, s.Columns())
		foldsDown = foldsDown || folded != nil && folded[len(folded)-2] && !folded[len(folded)-1]
		if len(s.Instructions) > 1 {
			size = blockElements
		}
	}
	p.columns = columns
	widest := size
	if len(sweeps) > 1 {
		widest = columns
	} else if foldsDown {
		widest = foldedColumns
	}
	p.width = min(intmath.CeilDiv(intmath.CeilDiv(columns, intmath.CeilDiv(columns, widest)), 16)*16, columns)
	p.across = intmath.CeilDiv(columns, p.width)
	p.height = min(max(size/p.width, 1), p.rows)
	p.stripHeight = p.height
	if foldsDown { // Taller strips leave fewer partial results.
		blocks := p.planes * p.across * p.rows / p.height
		p.stripHeight *= max(min(blocks/enoughStrips, tallestStrip/p.height), 1)
	}
	p.strips = intmath.CeilDiv(p.rows, p.stripHeight)
}

// redirectFolds has a sweep's reductions write partial results, unless each result falls to one task.
func (p *phase[T]) redirectFolds(s *sweep.Sweep, m *loopMemory) {
	parts := append(slices.Clone(s.Shape[:len(s.Shape)-2]), p.strips, p.across)
	partial, final := s.Partials(parts)
	if partial.Size() == final.Size() {
		return
	}
	for _, in := range s.Instructions {
		if _, folds := in.Fold(); folds {
			temporary, dtype := m.addTemporary(partial.Size()), dtypeOf[T]()
			types := signature{in: []ir.Type{{DType: dtype, Shape: partial}}, out: ir.Type{DType: dtype, Shape: final}}
			p.finishes = append(p.finishes, finish{in.Store.Buffer, temporary, partial.Size(), compile(in.Primitive, types)})
			*in.Store = sweep.Access{Buffer: temporary, Window: ir.Dense(partial)}
		}
	}
}

// dtypeOf is the element type of a floating-point T.
func dtypeOf[T ir.Number]() ir.DType {
	if _, single := any(T(0)).(float32); single {
		return ir.Float32
	}
	return ir.Float64
}

func (p *phase[T]) run(buffers loopBuffers[T]) {
	buffers.Range(p.planes*p.strips*p.across, p.stripHeight*p.width, func(s *team.Scratch, lo, hi int) {
		slots := team.Take[T](s, p.program.slots*simd.Pitch(p.height*p.width))
		var views [usualValues]simd.Matrix[T]
		for task := lo; task < hi; task++ {
			b := block{plane: task / p.across / p.strips, strip: task / p.across % p.strips, tile: task % p.across}
			b.col = b.tile * p.width
			b.cols = min(p.width, p.columns-b.col)
			top := b.strip * p.stripHeight
			for b.row = top; b.row < min(top+p.stripHeight, p.rows); b.row += p.height {
				b.rows = min(p.height, p.rows-b.row)
				b.startsStrip = b.row == top
				p.program.run(s, &buffers, slots, views[:], &b)
			}
		}
	})
	for _, f := range p.finishes {
		from := ir.Reinterpret[byte](buffers.find(f.from)[:f.size])
		f.run(&call{Team: buffers.Team, out: ir.Reinterpret[byte](buffers.find(f.to)), in: [][]byte{from}})
	}
}
