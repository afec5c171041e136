package plan

import (
	"cmp"
	"maps"
	"slices"
)

// allocation is a stretch of an arena that is in use from one step to another, both included.
type allocation struct{ first, last, size, offset int }

// maxPacked is how many allocations are placed by first fit, which packs tightly but takes quadratic time.
const maxPacked = 2048

// assignOffsets places allocations so that no two that are in use at once overlap. It returns the size of the arena.
func assignOffsets(allocations []*allocation) (arenaSize int) {
	bySize := slices.SortedStableFunc(slices.Values(allocations), func(a, b *allocation) int { return b.size - a.size })
	packed := min(len(bySize), maxPacked)
	return assignBySizeClass(bySize[packed:], pack(bySize[:packed]))
}

// priorities are orders in which to place allocations, the highest first. None is the best for every program.
var priorities = []func(*allocation) float64{
	func(a *allocation) float64 { return float64(a.size) },
	func(a *allocation) float64 { return float64(a.size) * float64(a.last-a.first+1) },
	func(a *allocation) float64 { return float64(a.last) },
}

// pack places the allocations in whichever of the orders needs the least memory, and returns that.
func pack(allocations []*allocation) (end int) {
	var best []*allocation
	for _, priority := range priorities {
		order := slices.SortedStableFunc(slices.Values(allocations), func(a, b *allocation) int { return cmp.Compare(priority(b), priority(a)) })
		size := assignFirstFit(order)
		if size <= peakLoad(allocations) { // No order can do better.
			return size
		}
		if best == nil || size < end {
			best, end = order, size
		}
	}
	return assignFirstFit(best)
}

// peakLoad is the most bytes that are in use at one step.
func peakLoad(allocations []*allocation) (peak int) {
	changes := map[int]int{}
	for _, a := range allocations {
		changes[a.first] += a.size
		changes[a.last+1] -= a.size
	}
	load := 0
	for _, step := range slices.Sorted(maps.Keys(changes)) {
		load += changes[step]
		peak = max(peak, load)
	}
	return peak
}

// assignFirstFit gives each allocation in turn the lowest offset at which it fits. It returns where the highest ends.
func assignFirstFit(allocations []*allocation) (end int) {
	var byOffset []*allocation
	for _, a := range allocations {
		a.offset = 0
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
