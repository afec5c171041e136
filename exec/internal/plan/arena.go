package plan

import (
	"slices"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/ir"
)

// layOut gives each value that has no place yet one in the arena, which it holds from
// its kernel to its last use. An element-wise result takes the place of an operand
// that dies there. It returns the arena's size.
func layOut(p *ir.Program, places map[*ir.Value]place) int {
	lastUse := map[*ir.Value]*ir.Value{}
	for _, v := range p.Values {
		if v.IsComputed() {
			lastUse[v] = v
			for _, operand := range v.Operands {
				lastUse[operand.Storage()] = v
			}
		}
	}
	var arena freeList
	for _, v := range p.Values {
		if !v.IsComputed() {
			continue
		}
		var dying []*ir.Value
		for _, operand := range v.Operands {
			if s := operand.Storage(); lastUse[s] == v && places[s].region == inArena && !slices.Contains(dying, s) {
				dying = append(dying, s)
			}
		}
		if _, placed := places[v]; !placed {
			bytes := v.Type.Bytes()
			if i := slices.IndexFunc(dying, func(s *ir.Value) bool { return s.Type.Bytes() == bytes }); i >= 0 && ir.IsElementwise(v.Primitive) {
				places[v] = places[dying[i]]
				dying = slices.Delete(dying, i, i+1)
			} else {
				places[v] = place{offset: arena.take(aligned(bytes)), size: bytes}
			}
			if lastUse[v] == v {
				dying = append(dying, v)
			}
		}
		for _, s := range dying {
			arena.give(gap{places[s].offset, aligned(places[s].size)})
		}
	}
	return arena.end
}

func aligned(bytes int) int { return (bytes + device.Alignment - 1) &^ (device.Alignment - 1) }

// freeList hands out offsets, each from the smallest gap that fits.
type freeList struct {
	gaps []gap // by offset, and never touching
	end  int
}

type gap struct{ offset, size int }

func (f *freeList) take(size int) int {
	best := -1
	for i, g := range f.gaps {
		if g.size >= size && (best < 0 || g.size < f.gaps[best].size) {
			best = i
		}
	}
	if best < 0 {
		if best = len(f.gaps) - 1; best < 0 || f.gaps[best].offset+f.gaps[best].size < f.end {
			f.gaps, best = append(f.gaps, gap{f.end, 0}), best+1
		}
		f.gaps[best].size, f.end = size, f.gaps[best].offset+size
	}
	found := f.gaps[best]
	if f.gaps[best] = (gap{found.offset + size, found.size - size}); found.size == size {
		f.gaps = slices.Delete(f.gaps, best, best+1)
	}
	return found.offset
}

func (f *freeList) give(g gap) {
	lo, _ := slices.BinarySearchFunc(f.gaps, g.offset, func(g gap, offset int) int { return g.offset - offset })
	hi := lo
	if hi < len(f.gaps) && g.offset+g.size == f.gaps[hi].offset {
		g.size += f.gaps[hi].size
		hi++
	}
	if lo > 0 && f.gaps[lo-1].offset+f.gaps[lo-1].size == g.offset {
		lo--
		g = gap{f.gaps[lo].offset, f.gaps[lo].size + g.size}
	}
	f.gaps = slices.Replace(f.gaps, lo, hi, g)
}
