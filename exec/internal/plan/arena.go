package plan

import "slices"

// allocation is a stretch of an arena that is in use from one step to another, both included.
type allocation struct{ first, last, size, offset int }

// maxPacked is how many allocations are placed by size, which packs tightly but takes quadratic time.
const maxPacked = 2048

// assignOffsets places allocations so that no two that are in use at once overlap. It returns the size of the arena.
func assignOffsets(allocations []*allocation) (arenaSize int) {
	bySize := slices.SortedStableFunc(slices.Values(allocations), func(a, b *allocation) int { return b.size - a.size })
	packed := min(len(bySize), maxPacked)
	return assignBySizeClass(bySize[packed:], assignFirstFit(bySize[:packed]))
}

// assignFirstFit gives each allocation in turn the lowest offset at which it fits. It returns where the highest ends.
func assignFirstFit(allocations []*allocation) (end int) {
	var byOffset []*allocation
	for _, a := range allocations {
		for _, other := range byOffset {
			if other.offset >= a.offset+a.size {
				break
			}
			if other.first <= a.last && a.first <= other.last {
				a.offset = max(a.offset, other.offset+other.size)
			}
		}
		at, _ := slices.BinarySearchFunc(byOffset, a, func(a, b *allocation) int { return a.offset - b.offset })
		byOffset = slices.Insert(byOffset, at, a)
		end = max(end, a.offset+a.size)
	}
	return end
}

// assignBySizeClass places allocations from an offset on, each where an earlier one of its size has ended. It returns where the highest ends.
func assignBySizeClass(allocations []*allocation, start int) (end int) {
	byFirst := slices.SortedStableFunc(slices.Values(allocations), func(a, b *allocation) int { return a.first - b.first })
	byLast := slices.SortedStableFunc(slices.Values(byFirst), func(a, b *allocation) int { return a.last - b.last })
	freeOffsets := map[int][]int{} // by size
	end = start
	for _, a := range byFirst {
		for ; byLast[0].last < a.first; byLast = byLast[1:] {
			freeOffsets[byLast[0].size] = append(freeOffsets[byLast[0].size], byLast[0].offset)
		}
		if free := freeOffsets[a.size]; len(free) > 0 {
			a.offset = free[len(free)-1]
			freeOffsets[a.size] = free[:len(free)-1]
		} else {
			a.offset = end
			end += a.size
		}
	}
	return end
}
