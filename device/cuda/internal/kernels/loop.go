package kernels

import (
	"cmp"
	"slices"

	"github.com/eddy/eddy/device/internal/sweep"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// Limits of one launch of the loop kernel, whose parameter must fit in [MaxParams].
const (
	loopThreads     = 128
	maxOuterAxes    = 4
	maxSweeps       = 6
	maxAccesses     = 36
	maxInstructions = 72
	maxSlotBytes    = 96 << 10 // of a block's shared memory
	// noSlot stands for the last instruction's result as an argument, and otherwise for nothing.
	noSlot = 255
)

// Access is how a loop finds a tensor's elements.
type Access struct {
	RowStride, ColumnStride int
	OuterStrides            [maxOuterAxes]int // the innermost first
	Slot                    uint8             // of a load
	Packed                  bool              // four elements from a multiple of four on are one aligned vector
	Streamed                bool              // each element is read once, so it need not pass through the first-level cache
	Invariant               bool              // a thread reads the same elements in all its steps
}

// Instruction is one step of a sweep. First and Second are the slots of its arguments, and Store is the index of an access.
type Instruction struct {
	Op, First, Second, Slot, Store uint8
	Folds                          bool    // Op reduces the first argument into the slot
	Constant                       float64 // a slope or a step
}

// Sweep is a range of a loop's accesses, which are loads, and a range of its instructions.
type Sweep struct {
	Columns                          int
	FirstLoad, EndLoad               int32
	FirstInstruction, EndInstruction int32
	Folds, FoldsColumns              bool
}

// Loop is the parameter of the kernel for element-wise work and fused reductions. A thread's
// number holds, from its lowest digit on: its lane, its part of the columns, its part of the rows, and the outer axes.
type Loop struct {
	Tensors                          [maxAccesses]Ref
	Fault                            Ref `c:"Fault"`
	Threads, Rows                    int
	ColumnParts, RowParts            Divisor
	Outer                            [maxOuterAxes]Divisor
	OuterAxes, LaneShift, SweepCount int32
	Sweeps                           [maxSweeps]Sweep
	Accesses                         [maxAccesses]Access
	Instructions                     [maxInstructions]Instruction
}

// A warp takes whole rows if they are short, or if there are enough of them to fill the GPU.
var sweepOptions = sweep.Options{FitsRows: func(rows, columns int) bool { return columns <= 1024 || columns <= 16384 && rows >= 512 }}

// loop plans a fused loop whose tensors lie in the windows.
func (b *builder) loop(l ir.Loop, windows ir.Strided) {
	schedule, err := sweep.Of(l, windows.Operands, windows.Results, sweepOptions)
	if err != nil {
		b.decline("%v", err)
		return
	}
	b.scheduled(schedule, windows)
}

// single plans one primitive as a loop.
func (b *builder) single(p ir.Primitive, windows ir.Strided) {
	b.loop(ir.LoopOf(p, b.Operands, b.Result), windows)
}

func (b *builder) scheduled(schedule sweep.Schedule, windows ir.Strided) {
	if b.dtype() == ir.Bool {
		b.decline("CUDA has no arithmetic on bools")
		return
	}
	l := &loopBuilder{builder: b, windows: windows}
	for _, elements := range schedule.Temporaries {
		l.addTemporary(elements)
	}
	for _, data := range schedule.Constants {
		l.constants = append(l.constants, tabulate(b, data))
	}
	for _, phase := range schedule.Phases {
		for len(phase) > 0 && b.declined == nil {
			phase = phase[l.launch(phase):]
		}
	}
}

// loopBuilder plans the launches of one schedule.
type loopBuilder struct {
	*builder
	windows                ir.Strided
	temporaries, constants []Ref
}

func (l *loopBuilder) addTemporary(elements int) sweep.Buffer {
	l.temporaries = append(l.temporaries, l.scratch(elements*l.dtype().Size()))
	return sweep.Buffer{Kind: sweep.Temporary, Index: len(l.temporaries) - 1}
}

// find returns where a buffer starts, and how many elements that is from an aligned address.
func (l *loopBuilder) find(buffer sweep.Buffer) (_ Ref, misalignment int) {
	switch buffer.Kind {
	case sweep.Operand:
		return operand(buffer.Index), l.windows.Operands[buffer.Index].Offset
	case sweep.Result:
		return resultAt(buffer.Index), l.windows.Results[buffer.Index].Offset
	case sweep.Constant:
		return l.constants[buffer.Index], 1 // The table is aligned to 16 bytes only.
	}
	return l.temporaries[buffer.Index], 0
}

// launch plans as many of a phase's sweeps as fit in one launch, and returns their number.
func (l *loopBuilder) launch(phase sweep.Phase) int {
	count, accesses, instructions := 0, 0, 0
	for _, s := range phase[:min(len(phase), maxSweeps)] {
		accesses += len(s.Accesses())
		instructions += len(s.Instructions)
		if accesses <= maxAccesses && instructions <= maxInstructions {
			count++
		}
	}
	if count == 0 || len(phase[0].Shape) > 2+maxOuterAxes {
		l.decline("the loop has too many steps, tensors or axes")
		return 0
	}
	p := l.divide(phase[:count])
	var finishes []func()
	slots, nextAccess := 0, 0
	for _, s := range phase[:count] {
		folded := s.Folded() // before its reductions are redirected
		finishes = append(finishes, l.redirectFolds(s, &p)...)
		slots = max(slots, l.encode(&p, s, folded, nextAccess))
		nextAccess += len(s.Accesses())
	}
	shared := slots * loopThreads * 4 * l.dtype().Size()
	if shared > maxSlotBytes {
		l.decline("the loop holds too many values at once")
	}
	module := "loop_others"
	if l.dtype() == ir.Float32 {
		module = "loop_float32"
	}
	launch(l.builder, module, named("loop", l.dtype()), grid{intmath.CeilDiv(p.Threads, loopThreads), loopThreads, shared}, p)
	for _, finish := range finishes {
		finish()
	}
	return count
}

// divide shares the index space among threads. Neighbouring threads take neighbouring elements.
func (l *loopBuilder) divide(sweeps []*sweep.Sweep) Loop {
	const (
		warpShift            = 5
		leastFold, mostFolds = 8, 256 // the steps that a thread folds, if an axis is cut
		mostSteps            = 4      // of a thread that folds nothing
	)
	first := sweeps[0]
	outer := first.Shape[:len(first.Shape)-2]
	rows, quads, folded := first.Rows(), 0, first.Folded()
	for _, s := range sweeps {
		quads = max(quads, intmath.CeilDiv(s.Columns(), 4))
	}
	// partsOf cuts a folded axis into enough parts to fill the GPU, given the threads that the other axes have.
	full := max(l.Processors, 1) * 1024
	partsOf := func(steps, threads int) int {
		if steps <= 2*leastFold {
			return 1
		}
		return max(min(intmath.CeilDiv(full, threads), steps/leastFold), intmath.CeilDiv(steps, mostFolds))
	}
	laneShift, rowParts, columnParts := 0, rows, quads
	switch {
	case len(sweeps) > 1:
		laneShift, columnParts = min(log2(quads), warpShift), 1
	case folded == nil:
		steps := min(intmath.CeilDiv(outer.Size()*rows*quads, 2*full), mostSteps)
		if rows >= steps {
			rowParts = intmath.CeilDiv(rows, steps)
		} else {
			columnParts = intmath.CeilDiv(quads, steps)
		}
	case folded[len(folded)-1]:
		laneShift = min(log2(quads), warpShift)
		columnParts = partsOf(intmath.CeilDiv(quads, 1<<laneShift), outer.Size()*rows<<laneShift)
	default:
		rowParts = partsOf(rows, outer.Size()*quads)
	}
	p := Loop{Fault: fault, Rows: rows, ColumnParts: by(columnParts), RowParts: by(rowParts), LaneShift: int32(laneShift), OuterAxes: int32(len(outer))}
	p.Threads = outer.Size() * rowParts * columnParts << laneShift
	for axis, n := range outer {
		p.Outer[len(outer)-1-axis] = by(n)
	}
	return p
}

// redirectFolds has a sweep's reductions write partial results, unless each result falls to one thread or warp.
// It returns the functions that plan the rest of each reduction.
func (l *loopBuilder) redirectFolds(s *sweep.Sweep, p *Loop) (finishes []func()) {
	partial, final := s.Partials(append(slices.Clone(s.Shape[:len(s.Shape)-2]), p.RowParts.Value, p.ColumnParts.Value))
	for _, in := range s.Instructions {
		if fold, folds := in.Fold(); folds && partial.Size() > final.Size() {
			to, _ := l.find(in.Store.Buffer)
			*in.Store = sweep.Access{Buffer: l.addTemporary(partial.Size()), Window: ir.Dense(partial)}
			from, _ := l.find(in.Store.Buffer)
			finishes = append(finishes, func() { l.reduce(fold, to, final, from, partial) })
		}
	}
	return finishes
}

// encode adds a sweep to a launch, with its accesses from that index on. It returns the slots that the sweep needs.
func (l *loopBuilder) encode(p *Loop, s *sweep.Sweep, folded []bool, firstAccess int) int {
	loads := len(s.Loads)
	encoded := Sweep{Columns: s.Columns(), FirstLoad: int32(firstAccess), EndLoad: int32(firstAccess + loads)}
	encoded.Folds, encoded.FoldsColumns = folded != nil, folded != nil && folded[len(folded)-1]
	if p.SweepCount > 0 {
		encoded.FirstInstruction = p.Sweeps[p.SweepCount-1].EndInstruction
	}
	encoded.EndInstruction = encoded.FirstInstruction + int32(len(s.Instructions))
	p.Sweeps[p.SweepCount] = encoded
	p.SweepCount++

	// Streamed loads go first, so that the others overlap with them.
	order := make([]int, loads)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(repeats(s, s.Loads[i]), repeats(s, s.Loads[j])) })
	isInvariant := func(a *sweep.Access) bool {
		rowStride, columnStride := a.Strides[len(a.Strides)-2], a.Strides[len(a.Strides)-1]
		return (rowStride == 0 || p.RowParts.Value == p.Rows) && (columnStride == 0 || 4*p.ColumnParts.Value<<p.LaneShift >= s.Columns())
	}
	isFold := func(value int) bool {
		_, folds := s.Instructions[value-loads].Fold()
		return folds
	}
	// A result that only the next instruction takes stays in registers.
	usedLater := make([]bool, loads+len(s.Instructions))
	for i, in := range s.Instructions {
		for _, arg := range in.Args {
			usedLater[arg] = usedLater[arg] || arg != loads+i-1
		}
	}
	slots, count := s.Slots(
		func(value int) bool { return value < loads || usedLater[value] || isFold(value) },
		func(value int) bool {
			if value < loads {
				return repeats(s, s.Loads[value]) > 1 && isInvariant(s.Loads[value])
			}
			return isFold(value)
		})

	next := firstAccess
	for _, i := range order {
		p.Tensors[next], p.Accesses[next] = l.access(s, s.Loads[i])
		p.Accesses[next].Slot = uint8(slots[i])
		p.Accesses[next].Invariant = repeats(s, s.Loads[i]) > 1 && isInvariant(s.Loads[i])
		next++
	}
	for i, in := range s.Instructions {
		slotOf := func(value int) uint8 {
			if slots[value] < 0 || value >= loads && value == loads+i-1 {
				return noSlot
			}
			return uint8(slots[value])
		}
		instruction := l.instruction(in)
		instruction.First, instruction.Second, instruction.Slot = slotOf(in.Args[0]), slotOf(in.Args[1]), slotOf(loads+i)
		if in.Store != nil {
			p.Tensors[next], p.Accesses[next] = l.access(s, in.Store)
			instruction.Store = uint8(next)
			next++
		}
		p.Instructions[int(encoded.FirstInstruction)+i] = instruction
	}
	return count
}

// repeats is how often a sweep comes to each element of an access.
func repeats(s *sweep.Sweep, a *sweep.Access) int {
	times := 1
	for axis, stride := range a.Strides {
		if stride == 0 {
			times *= s.Shape[axis]
		}
	}
	return times
}

func (l *loopBuilder) access(s *sweep.Sweep, a *sweep.Access) (Ref, Access) {
	at, misalignment := l.find(a.Buffer)
	outer := len(a.Strides) - 2
	encoded := Access{RowStride: a.Strides[outer], ColumnStride: a.Strides[outer+1], Streamed: repeats(s, a) == 1}
	encoded.Packed = encoded.ColumnStride == 1 && (misalignment+a.Offset)%4 == 0
	for axis, stride := range a.Strides[:outer+1] {
		encoded.Packed = encoded.Packed && (stride%4 == 0 || s.Shape[axis] == 1)
		if axis < outer {
			encoded.OuterStrides[outer-1-axis] = stride
		}
	}
	return at + Ref(a.Offset*l.dtype().Size()), encoded
}

// instruction encodes what an instruction computes, but not where its values are.
func (l *loopBuilder) instruction(in sweep.Instruction) Instruction {
	encoded, function := Instruction{Store: noSlot}, in.Primitive
	switch p := function.(type) {
	case ir.Reduce:
		function, encoded.Folds = p.Fold, true
	case ir.Gate:
		encoded.Constant = p.Slope
	case ir.Quantize:
		encoded.Constant = p.Step(l.dtype())
	}
	op := opcode(function)
	if op < 0 {
		l.decline("CUDA has no %s", function.Name())
	}
	encoded.Op = uint8(op)
	return encoded
}
