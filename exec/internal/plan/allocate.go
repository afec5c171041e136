package plan

import (
	"slices"
	"sort"

	"github.com/eddy/eddy/ir"
)

// allocator works out how long each buffer of a plan lives, and in which lane's arena.
type allocator struct {
	arenas   []arena // by lane
	blocks   map[location]block
	users    map[location][]*step    // of each whole buffer, in order; the first writes it
	assembly map[*ir.Value]*ir.Value // of which a value is a part
}

func newAllocator(p *Plan, steps []*step) *allocator {
	a := &allocator{
		arenas:   make([]arena, len(p.lanes)),
		blocks:   make(map[location]block, len(steps)),
		users:    make(map[location][]*step, len(steps)),
		assembly: map[*ir.Value]*ir.Value{},
	}
	for _, v := range p.Program.Values {
		if v.Primitive == (ir.Assembly{}) {
			for _, part := range v.Operands {
				a.assembly[part.Storage()] = v
			}
		}
	}
	for _, s := range steps {
		for _, at := range slices.Concat(s.reads, s.writes) {
			a.users[a.whole(at)] = append(a.users[a.whole(at)], s)
		}
	}
	return a
}

// whole returns the location that has a buffer of its own, and of which at is all or a part.
func (a *allocator) whole(at location) location {
	for a.assembly[at.value] != nil {
		at.value = a.assembly[at.value]
	}
	return at
}

// allocate finds memory for a value, which is that result of its first writer, with the first lane that computes with it.
// Where the kernel allows it, the value takes over the memory of an operand that is last used there.
func (a *allocator) allocate(at location, result int) block {
	users, bytes := a.users[at], at.value.Type.Bytes()
	writer := users[0]
	owner := users[max(slices.IndexFunc(users, func(s *step) bool { return s.lane.job == computing }), 0)].lane
	last := 0
	for _, s := range users {
		last = max(last, owner.firstAfter(s))
	}
	for _, operand := range writer.reads {
		b := a.blocks[operand]
		if b.owner == owner && b.last == writer.index && b.bytes == bytes && writer.writes[result] == at && a.canOverwrite(writer, result, b) {
			b.last = last
			return b
		}
	}
	return a.arenas[owner.index].add(owner, at.value, bytes, writer.done[owner.index], last)
}

// canOverwrite reports whether a step may write a result into a block that it reads, as one operand or as several.
func (a *allocator) canOverwrite(s *step, result int, b block) bool {
	const leastWorthAsking = 4096 // bytes; the answer takes a walk over a loop's body
	if len(s.writes) > 1 && b.bytes < leastWorthAsking {
		return false
	}
	for _, earlier := range s.writes[:result] {
		if a.blocks[earlier].allocation == b.allocation {
			return false
		}
	}
	for i, at := range s.reads {
		if a.blocks[a.whole(at)].allocation == b.allocation && (s.operand(i).Window != nil || !ir.CanOverwrite(s.value.Primitive, result, i)) {
			return false
		}
	}
	return true
}

// arena is the allocations of one lane.
type arena struct {
	allocations  []*allocation
	largest      *ir.Value
	largestBytes int
}

func (a *arena) add(owner *lane, v *ir.Value, bytes, first, last int) block {
	added := &allocation{first: first, last: last, size: owner.aligned(bytes)}
	a.allocations = append(a.allocations, added)
	if bytes > a.largestBytes {
		a.largest, a.largestBytes = v, bytes
	}
	return block{added, owner, bytes}
}

// block is the first bytes of an allocation in a lane's arena.
type block struct {
	*allocation
	owner *lane
	bytes int
}

func (b block) place() place {
	if b.bytes == 0 {
		return place{}
	}
	return place{region: inArena, index: b.owner.index, offset: len(b.owner.constants) + b.offset, size: b.bytes}
}

// firstAfter returns the index of s if it is the lane's own, and else that of the first step to start after s has finished.
func (l *lane) firstAfter(s *step) int {
	if s.lane == l {
		return s.index
	}
	return sort.Search(len(l.steps), func(i int) bool { return l.steps[i].done[s.lane.index] > s.index })
}
