package plan

import (
	"cmp"
	"slices"
	"sort"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/ir"
)

const cacheLine = 64

// layOut gives every step the places of its buffers. Each lane has an arena, in which a value lives from
// the lane's step at which it may first be written to that at which no lane can still be reading it.
func (p *Plan) layOut(steps []*step, given map[location]place) {
	users := make(map[location][]*step, len(steps)) // the writer first
	for _, s := range steps {
		for _, at := range slices.Concat(s.reads, s.writes) {
			users[at] = append(users[at], s)
		}
	}
	arenas := make([]arena, len(p.lanes))
	holders, scratches := make(map[location]holding, len(steps)), map[*step]holding{}
	for _, s := range steps {
		for _, at := range s.writes {
			if _, isGiven := given[at]; !isGiven {
				holders[at] = hold(at, users[at], holders, arenas)
			}
		}
		if needy, ok := s.kernel.(device.Needy); ok {
			scratch, table := needy.Needs()
			scratches[s], s.table = arenas[s.lane.index].admit(s.lane, s.value, scratch, s.index, s.index), p.constant(s.lane, table)
		}
	}
	literals := map[*lane]map[*ir.Value]place{}
	for _, l := range p.lanes {
		literals[l] = map[*ir.Value]place{}
		for _, s := range l.steps {
			for _, at := range s.reads {
				if literal, ok := at.value.Primitive.(ir.Literal); ok && literals[l][at.value].size == 0 {
					literals[l][at.value] = p.constant(l, literal.Data)
				}
			}
		}
		l.arena, l.largest = len(l.constants)+house(arenas[l.index].tenants), arenas[l.index].largest
	}
	for _, s := range steps {
		find := func(locations []location) []place {
			places := make([]place, len(locations))
			for i, at := range locations {
				places[i] = cmp.Or(given[at], literals[s.lane][at.value], holders[at].place())
			}
			return places
		}
		s.results, s.operands, s.scratch = find(s.writes), find(s.reads), scratches[s].place()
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

// arena is the tenants of one lane.
type arena struct {
	tenants []*tenant
	largest *ir.Value
	most    int
}

// holding is some bytes of a tenant of a lane's arena.
type holding struct {
	*tenant
	owner *lane
	bytes int
}

func (h holding) place() place {
	if h.bytes == 0 {
		return place{}
	}
	return place{region: inArena, index: h.owner.index, offset: len(h.owner.constants) + h.offset, size: h.bytes}
}

func (a *arena) admit(owner *lane, v *ir.Value, bytes, first, last int) holding {
	t := &tenant{first: first, last: last, size: owner.aligned(bytes)}
	if a.tenants = append(a.tenants, t); bytes > a.most {
		a.largest, a.most = v, bytes
	}
	return holding{t, owner, bytes}
}

// hold finds a value room with the first lane that computes with it. An element-wise result takes over from an operand that dies there.
func hold(at location, users []*step, holders map[location]holding, arenas []arena) holding {
	writer, bytes := users[0], at.value.Type.Bytes()
	owner := users[max(slices.IndexFunc(users, func(s *step) bool { return s.lane.job == computing }), 0)].lane
	last := 0
	for _, s := range users {
		last = max(last, owner.firstAfter(s))
	}
	if ir.IsElementwise(writer.value.Primitive) {
		for _, operand := range writer.reads {
			if h := holders[operand]; h.owner == owner && h.last == writer.index && h.bytes == bytes {
				h.last = last
				return h
			}
		}
	}
	return arenas[owner.index].admit(owner, at.value, bytes, writer.done[owner.index], last)
}

// firstAfter returns the index of s if it is the lane's own, and else that of the first step to start after s has finished.
func (l *lane) firstAfter(s *step) int {
	if s.lane == l {
		return s.index
	}
	return sort.Search(len(l.steps), func(i int) bool { return l.steps[i].done[s.lane.index] > s.index })
}
