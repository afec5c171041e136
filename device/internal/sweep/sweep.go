// Package sweep schedules a fused loop for the CPU and for CUDA.
//
// A sweep is one pass over an index space: it loads tensors, computes element-wise, and stores or reduces.
// Work that needs a finished reduction goes into a later sweep, which computes cheap values again instead of
// storing them. Sweeps that depend on each other only within a row form one phase, which a device runs
// a few rows at a time, so that those are read from memory once.
package sweep

import (
	"slices"

	"github.com/eddy/eddy/device/internal/loopnest"
	"github.com/eddy/eddy/internal/views"
	"github.com/eddy/eddy/ir"
)

// Schedule is the phases of a loop, in the order in which they run.
type Schedule struct {
	Phases      []Phase
	Temporaries []int    // the number of elements of each
	Constants   [][]byte // the data of the body's literals
}

// Phase is one sweep, or several that each have two axes and the same number of rows.
// Those may run in turn on any rows, with no regard for the other rows.
type Phase []*Sweep

// Sweep is one pass over an index space.
type Sweep struct {
	// Shape has at least two axes: the last two are the rows and the columns.
	Shape        ir.Shape
	Loads        []*Access
	Instructions []Instruction
}

// Instruction applies an element-wise primitive, or [ir.Copy], or [ir.Reduce]. All reductions of a sweep fold the same axes.
type Instruction struct {
	Primitive ir.Primitive
	// Args count the sweep's loads, and then its instructions. A unary function has its argument twice.
	Args [2]int
	// Store is where the result goes, or nil. That of a reduction has a stride of 0 on the folded axes, and is otherwise dense.
	Store *Access
}

// Access is a tensor in memory, with a stride for each axis of the sweep.
type Access struct {
	Buffer Buffer
	ir.Window
}

// Buffer is the memory of an operand, a result, a temporary or a constant.
type Buffer struct {
	Kind  Kind
	Index int
}

// Kind is a kind of [Buffer].
type Kind uint8

// The kinds of buffers.
const (
	Operand Kind = iota
	Result
	Temporary
	Constant
)

// Fold returns the function with which the instruction reduces, if it does.
func (in Instruction) Fold() (_ ir.Binary, ok bool) {
	reduce, ok := in.Primitive.(ir.Reduce)
	return reduce.Fold, ok
}

// Rows is the length of the last axis but one.
func (s *Sweep) Rows() int { return s.Shape[len(s.Shape)-2] }

// Columns is the length of the last axis.
func (s *Sweep) Columns() int { return s.Shape[len(s.Shape)-1] }

// Folded marks the axes that the sweep's reductions fold. It is nil if there is no reduction.
func (s *Sweep) Folded() (folded []bool) {
	for _, in := range s.Instructions {
		if _, ok := in.Fold(); ok {
			for axis, stride := range in.Store.Strides {
				folded = append(folded, stride == 0 && s.Shape[axis] > 1)
			}
			break
		}
	}
	return folded
}

// Accesses lists the loads, and then the stores.
func (s *Sweep) Accesses() []*Access {
	all := slices.Clone(s.Loads)
	for _, in := range s.Instructions {
		if in.Store != nil {
			all = append(all, in.Store)
		}
	}
	return all
}

// Partials describes the partial results of the sweep's reductions, when each folded axis is cut into the
// given number of parts. It returns their shape, and the shape to which a further reduction must take them.
func (s *Sweep) Partials(parts []int) (partial, final ir.Shape) {
	partial, final = slices.Clone(s.Shape), slices.Clone(s.Shape)
	for axis, isFolded := range s.Folded() {
		if isFolded {
			partial[axis], final[axis] = parts[axis], 1
		}
	}
	return partial, final
}

// Slots gives a slot to each of the values, loads and instructions, that need one, and returns how many
// slots that takes. A value's slot is free again after its last use, unless keep holds for it. The others get -1.
func (s *Sweep) Slots(needs, keep func(value int) bool) (slots []int, count int) {
	loads := len(s.Loads)
	lastUse := make([]int, loads+len(s.Instructions))
	for i, in := range s.Instructions {
		lastUse[in.Args[0]], lastUse[in.Args[1]] = loads+i, loads+i
	}
	slots = slices.Repeat([]int{-1}, len(lastUse))
	var free []int
	for value := range slots {
		if value >= loads {
			args := s.Instructions[value-loads].Args
			for _, arg := range slices.Compact(args[:]) {
				if lastUse[arg] == value && slots[arg] >= 0 && !keep(arg) {
					free = append(free, slots[arg])
				}
			}
		}
		switch {
		case !needs(value):
		case len(free) > 0 && !keep(value):
			slots[value] = free[len(free)-1]
			free = free[:len(free)-1]
		default:
			slots[value] = count
			count++
		}
	}
	return slots, count
}

// loops returns the sweep's axes, with their strides in the order of Accesses.
func (s *Sweep) loops() []loopnest.Loop {
	var strides [][]int
	for _, a := range s.Accesses() {
		strides = append(strides, a.Strides)
	}
	return loopnest.Merge(s.Shape, strides...)
}

// setLoops is the inverse of loops. It adds outer axes of length 1 to make two.
func (s *Sweep) setLoops(loops []loopnest.Loop) {
	accesses := s.Accesses()
	for len(loops) < 2 {
		loops = slices.Insert(loops, 0, loopnest.Loop{Count: 1, Strides: make([]int, len(accesses))})
	}
	s.Shape = make(ir.Shape, len(loops))
	for i, a := range accesses {
		a.Strides = make([]int, len(loops))
		for axis, l := range loops {
			s.Shape[axis], a.Strides[axis] = l.Count, l.Strides[i]
		}
	}
}

// normalise merges the sweep's axes. If the columns are not folded, it makes the longest folded axis the rows.
func (s *Sweep) normalise() {
	s.setLoops(s.loops())
	folded, longest := s.Folded(), -1
	for axis, isFolded := range folded {
		if isFolded && (longest < 0 || s.Shape[axis] >= s.Shape[longest]) {
			longest = axis
		}
	}
	if longest < 0 || folded[len(folded)-1] {
		return
	}
	loops := s.loops()
	rows := loops[longest]
	loops = slices.Delete(loops, longest, longest+1)
	s.setLoops(slices.Insert(loops, len(loops)-1, rows))
}

// SplitColumns makes the columns that many, which must divide their present number, and the rest of them the rows.
func (s *Sweep) SplitColumns(columns int) {
	loops := s.loops()
	if len(loops) == 0 || loops[len(loops)-1].Count == columns {
		return
	}
	inner := loops[len(loops)-1]
	outer := loopnest.Loop{Count: inner.Count / columns, Strides: slices.Clone(inner.Strides)}
	for i := range outer.Strides {
		outer.Strides[i] *= columns
	}
	inner.Count = columns
	if columns == 1 { // No stride is ever taken along it, and a vector kernel wants 0 or 1.
		for i, stride := range inner.Strides {
			inner.Strides[i] = min(stride, 1)
		}
	}
	s.setLoops(append(loops[:len(loops)-1], outer, inner))
}

// OfEmbedSum schedules the additions of an [ir.EmbedSum], whose result the device has set to zero.
func OfEmbedSum(p ir.EmbedSum, operands []ir.Type, result ir.Type) Schedule {
	var schedule Schedule
	for i, box := range p.Boxes {
		sum, shape := Access{Buffer{Result, 0}, views.Cropped(ir.Dense(result.Shape), box)}, operands[i].Shape
		s := &Sweep{
			Shape:        shape,
			Loads:        []*Access{new(sum), {Buffer{Operand, i}, ir.Dense(shape)}},
			Instructions: []Instruction{{ir.Add, [2]int{0, 1}, new(sum)}},
		}
		s.normalise()
		schedule.Phases = append(schedule.Phases, Phase{s})
	}
	return schedule
}
