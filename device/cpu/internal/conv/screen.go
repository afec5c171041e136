package conv

import (
	"math"
	"unsafe"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/device/cpu/internal/winograd"
)

// Winograd's transforms mix all the pixels of a tile, and those outside an output's receptive field cancel only up to
// rounding. Each output therefore has an error in proportion to the tile's largest value. That is harmless where every
// receptive field in the tile holds a value of about that size. The other tiles are found here, and are left to [exact].

// largestRatio is how many times a tile's largest value may exceed the largest in any one of its receptive fields.
// What leaks from outside a field is then a few millionths of the field's own values, in float32.
const largestRatio = 64

// transformLimit returns a magnitude below which the transforms and their sums are far from overflowing.
func transformLimit[T simd.Float]() T {
	limit := math.MaxFloat64
	if unsafe.Sizeof(T(0)) == 4 {
		limit = math.MaxFloat32
	}
	return T(limit / (1 << 24))
}

// screening says which rows of a lowering it cannot compute. The zero value rejects none.
type screening[T simd.Float] struct {
	magnitudes []T     // The largest magnitude among each pixel's channels, by group and pixel of src.
	rejected   []uint8 // 1 or 0, by group and row.
}

// ofGroup returns one group's part.
func (s screening[T]) ofGroup(group, groups int) screening[T] {
	pixels, rows := len(s.magnitudes)/groups, len(s.rejected)/groups
	return screening[T]{s.magnitudes[group*pixels:][:pixels], s.rejected[group*rows:][:rows]}
}

// split cuts some rows into the runs that are accepted and the runs that are rejected.
func (s screening[T]) split(rows span) (accepted, rejected []span) {
	if len(s.rejected) == 0 {
		return []span{rows}, nil
	}
	return splitSpan(rows, func(row int) bool { return s.rejected[row] == 0 })
}

// Screen depends on the data and the shapes alone, so a tile's verdict is the same at any number of threads.
func (t *tiled[T]) Screen(crew *team.Team, src []T) screening[T] {
	pixels, tileLines, tilesAcross := t.src.N*t.src.H*t.src.W, t.groups*t.src.N*len(t.down.starts), len(t.across.starts)
	found := screening[T]{team.Take[T](&crew.Scratch, t.groups*pixels), team.Take[uint8](&crew.Scratch, tileLines*tilesAcross)}
	crew.Range(pixels, team.CeilDiv(t.groups*t.k, 8), func(_ *team.Scratch, lo, hi int) {
		for group := range t.groups {
			simd.MaxAbs(simd.Rows(found.magnitudes[group*pixels+lo:], 1), simd.Rows(src, t.src.C).At(lo, group*t.k), hi-lo, t.k)
		}
	})
	clear(found.rejected)
	crew.Range(tileLines, winograd.Outputs*t.src.W, func(s *team.Scratch, lo, hi int) {
		for line := lo; line < hi; line++ {
			image, top := line/len(t.down.starts), t.down.starts[line%len(t.down.starts)]
			magnitudes := simd.Rows(found.magnitudes[image*t.src.H*t.src.W:], t.src.W)
			for _, down := range t.down.phases {
				s.Scope(func() { t.screenLine(s, found.rejected[line*tilesAcross:], magnitudes, top, down) })
			}
		}
	})
	return found
}

// screenLine judges one phase of the line of tiles that starts at position top. The largest magnitude
// in each receptive field is a max pool of the pixels' magnitudes, which is taken down and then across.
func (t *tiled[T]) screenLine(s *team.Scratch, rejected []uint8, magnitudes simd.Matrix[T], top int, down phase) {
	_, lines := inside(top, t.down.spacing, winograd.Outputs, down.positions)
	if lines == 0 {
		return
	}
	take := func(rows, n int) simd.Matrix[T] { return simd.Rows(team.Take[T](s, rows*n), n) }
	// The last tiles run past the image's edge, and their surplus outputs read pixels too.
	length := (t.across.positions+(winograd.Outputs-1)*t.across.spacing-1)*t.across.srcStep + 1
	left, right := t.across.offsets()
	columns := take(winograd.Outputs, length+right-left)
	clear(columns.Data)
	from, to := inside(left, 1, columns.Row, t.src.W)
	for _, term := range down.terms {
		y := top*t.down.srcStep + term.offset
		if lo, hi := inside(y, t.down.reach, winograd.Outputs, t.src.H); lo < hi && from < to {
			pixels := simd.Rows(magnitudes.At(y+lo*t.down.reach, left+from).Data, t.down.reach*t.src.W)
			simd.Map(simd.Max, columns.At(lo, from), columns.At(lo, from), pixels, hi-lo, to-from, 0)
		}
	}

	fields, largest, smallest := take(winograd.Outputs, length), take(1, length), take(1, length)
	foldLines := func(f simd.Func, dst simd.Matrix[T], lines int) {
		dst.Row = 0
		copy(dst.Data, fields.Data)
		if lines > 1 {
			simd.Map(f, dst, dst, fields.At(1, 0), lines-1, length, 0)
		}
	}
	limit := transformLimit[T]()
	for _, across := range t.across.phases {
		simd.Copy(fields, columns.At(0, across.terms[0].offset-left), winograd.Outputs, length)
		for _, term := range across.terms[1:] {
			simd.Map(simd.Max, fields, fields, columns.At(0, term.offset-left), winograd.Outputs, length, 0)
		}
		foldLines(simd.Max, largest, winograd.Outputs)
		foldLines(simd.Min, smallest, lines)
		for tile, start := range t.across.starts {
			most, least := T(0), limit
			for i := range winograd.Outputs {
				position := start + i*t.across.spacing
				most = max(most, largest.Data[position*t.across.srcStep])
				if position < across.positions {
					least = min(least, smallest.Data[position*t.across.srcStep])
				}
			}
			// The comparison also fails for a NaN, and for an empty tile, which costs exact next to nothing.
			if accurate := most < min(largestRatio*least, limit); !accurate {
				rejected[tile] = 1
			}
		}
	}
}
