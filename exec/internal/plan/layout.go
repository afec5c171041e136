package plan

import (
	"cmp"
	"slices"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/ir"
)

const cacheLine = 64

// layOut gives every step the places of its buffers. Each lane has an arena, in which a value lives from
// the lane's step at which it may first be written to that at which no lane can still be reading it.
func (p *Plan) layOut(steps []*step, given map[location]place) {
	a := newAllocator(p, steps)
	scratches := map[*step]block{}
	for _, s := range steps {
		for i, at := range s.writes {
			whole := a.whole(at)
			if _, isGiven := given[whole]; !isGiven && a.blocks[whole].allocation == nil {
				a.blocks[whole] = a.allocate(whole, i)
			}
		}
		if user, ok := s.kernel.(device.ScratchUser); ok {
			scratch, table := user.Needs()
			scratches[s] = a.arenas[s.lane.index].add(s.lane, s.value, scratch, s.index, s.index)
			s.table = p.constant(s.lane, table)
		}
	}
	literals := map[*lane]map[*ir.Value]place{}
	for _, l := range p.lanes {
		literals[l] = p.placeLiterals(l)
		l.arena = len(l.constants) + assignOffsets(a.arenas[l.index].allocations)
		l.largest = a.arenas[l.index].largest
	}
	for _, s := range steps {
		find := func(at location, v *ir.Value) place {
			whole := a.whole(at)
			return cmp.Or(given[whole], literals[s.lane][whole.value], a.blocks[whole].place()).within(v)
		}
		for _, at := range s.writes {
			s.results = append(s.results, find(at, at.value))
		}
		for i, at := range s.reads {
			s.operands = append(s.operands, find(at, s.operand(i)))
		}
		s.scratch = scratches[s].place()
	}
	for _, l := range p.lanes {
		for _, part := range l.segments {
			for _, s := range part.steps {
				part.outside = append(part.outside, slices.DeleteFunc(slices.Concat(s.results, s.operands), place.isPlanned)...)
			}
		}
	}
}

func (p place) isPlanned() bool { return p.region == inArena || p.region == inLiteral }

// within narrows the place of a buffer to that of a value that lies in it.
func (p place) within(v *ir.Value) place {
	if v.Window != nil {
		p.offset += v.Window.Offset * v.Type.DType.Size()
		p.size = v.Window.Extent(v.Type.Shape) * v.Type.DType.Size()
	}
	return p
}

// operand returns the value that the step reads at a position: for a kernel, a view of what its location holds, or that itself.
func (s *step) operand(i int) *ir.Value {
	if s.lane.job == computing {
		return s.value.Operands[i]
	}
	return s.reads[i].value
}

// placeLiterals places the literals that a lane reads.
func (p *Plan) placeLiterals(l *lane) map[*ir.Value]place {
	places := map[*ir.Value]place{}
	for _, s := range l.steps {
		for _, at := range s.reads {
			if literal, ok := at.value.Primitive.(ir.Literal); ok && places[at.value].size == 0 {
				places[at.value] = p.constant(l, literal.Data)
			}
		}
	}
	return places
}

// constant places data that a lane's kernels read: on a remote device, at the start of the arena.
func (p *Plan) constant(l *lane, data []byte) place {
	if l.memory() == nil {
		p.literals = append(p.literals, device.HostBuffer(data))
		return place{region: inLiteral, index: len(p.literals) - 1, size: len(data)}
	}
	at := place{region: inArena, index: l.index, offset: len(l.constants), size: len(data)}
	l.constants = append(append(l.constants, data...), make([]byte, l.aligned(len(data))-len(data))...)
	return at
}

func (l *lane) aligned(bytes int) int {
	alignment := cacheLine
	if l.memory() != nil {
		alignment = device.Alignment
	}
	return (bytes + alignment - 1) &^ (alignment - 1)
}
