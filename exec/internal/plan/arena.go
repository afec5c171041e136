package plan

import (
	"cmp"
	"slices"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/ir"
)

// tenant is a stretch of the arena that is held from one step to another, both included.
type tenant struct{ first, last, size, offset int }

// layOut gives each value that has no place yet one in the arena, from its kernel to its last
// use. An element-wise result takes over from an operand that dies there. It returns the arena's size.
func layOut(p *ir.Program, places map[*ir.Value]place) int {
	lastUse := map[*ir.Value]int{}
	for step, v := range p.Values {
		if v.IsComputed() {
			lastUse[v] = step
			for _, operand := range v.Operands {
				lastUse[operand.Storage()] = step
			}
		}
	}
	var tenants []*tenant
	holder := map[*ir.Value]*tenant{}
	for step, v := range p.Values {
		if _, placed := places[v]; placed || !v.IsComputed() {
			continue
		}
		for _, operand := range v.Operands {
			if s := operand.Storage(); ir.IsElementwise(v.Primitive) && lastUse[s] == step && s.Type.Bytes() == v.Type.Bytes() {
				holder[v] = cmp.Or(holder[v], holder[s])
			}
		}
		if holder[v] == nil {
			holder[v] = &tenant{first: step, size: aligned(v.Type.Bytes())}
			tenants = append(tenants, holder[v])
		}
		holder[v].last = lastUse[v]
	}
	size := house(tenants)
	for v, t := range holder {
		places[v] = place{offset: t.offset, size: v.Type.Bytes()}
	}
	return size
}

// largest is how many tenants are housed by size, which packs tightly but takes quadratic time.
const largest = 2048

// house sets the tenants' offsets, and returns the room that they need.
func house(tenants []*tenant) (room int) {
	bySize := slices.SortedStableFunc(slices.Values(tenants), func(a, b *tenant) int { return b.size - a.size })
	var housed []*tenant // by offset
	for _, t := range bySize[:min(len(bySize), largest)] {
		for _, other := range housed {
			if other.offset >= t.offset+t.size {
				break
			}
			if other.first <= t.last && t.first <= other.last {
				t.offset = max(t.offset, other.offset+other.size)
			}
		}
		at, _ := slices.BinarySearchFunc(housed, t, func(a, b *tenant) int { return a.offset - b.offset })
		housed, room = slices.Insert(housed, at, t), max(room, t.offset+t.size)
	}
	// The others live behind those, each in what the last one of its size has left.
	rest := slices.SortedStableFunc(slices.Values(bySize[len(housed):]), func(a, b *tenant) int { return a.first - b.first })
	leaving := slices.SortedStableFunc(slices.Values(rest), func(a, b *tenant) int { return a.last - b.last })
	vacant := map[int][]int{}
	for _, t := range rest {
		for ; leaving[0].last < t.first; leaving = leaving[1:] {
			vacant[leaving[0].size] = append(vacant[leaving[0].size], leaving[0].offset)
		}
		if free := vacant[t.size]; len(free) > 0 {
			t.offset, vacant[t.size] = free[len(free)-1], free[:len(free)-1]
		} else {
			t.offset, room = room, room+t.size
		}
	}
	return room
}

func aligned(bytes int) int { return (bytes + device.Alignment - 1) &^ (device.Alignment - 1) }
