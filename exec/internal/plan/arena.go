package plan

import "slices"

// tenant is a stretch of the arena that is held from one step to another, both included.
type tenant struct{ first, last, size, offset int }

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
