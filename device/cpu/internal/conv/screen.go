package conv

import (
	"math"
	"slices"
	"unsafe"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/device/cpu/internal/winograd"
	"github.com/eddy/eddy/internal/intmath"
)

// Winograd's transforms mix all the pixels of a tile, and those outside an output's receptive field cancel only up to
// rounding. Each output therefore has an error in proportion to the tile's largest value. That is harmless where the
// output's own field holds a value of about that size. Where the field is all zeros, the output is known without any
// arithmetic, and is overwritten. A tile with any other field is left to [exact].

// largestRatio is how many times a tile's largest value may exceed the largest in one of its receptive fields.
// What leaks from outside a field is then a few millionths of the field's own values, in float32.
const largestRatio = 64

// sparseRatio says when [exact] is the faster way to compute a line of tiles: if at most one pixel in so many is not zero.
const sparseRatio = 10

// verdict says how a row of a lowering is computed. Of two verdicts on one row, the greater holds.
type verdict = uint8

const (
	accepted    verdict = iota // by the lowering
	partlyEmpty                // by the lowering, and then the outputs whose fields are all zeros are overwritten
	rejected                   // by [exact]
)

// screening says how each row of a lowering is computed. The zero value accepts them all.
type screening[T simd.Float] struct {
	verdicts   []verdict // by group and row
	magnitudes []T       // the largest magnitude among each pixel's channels, by group and pixel of src
	empty      []uint8   // 1 if the receptive field is all zeros, by group and pixel of dst
}

// part returns one of that many equal parts, such as a group's.
func (s screening[T]) part(i, parts int) screening[T] {
	return screening[T]{equalPart(s.verdicts, i, parts), equalPart(s.magnitudes, i, parts), equalPart(s.empty, i, parts)}
}

func equalPart[E any](all []E, i, parts int) []E { return all[i*(len(all)/parts):][:len(all)/parts] }

// runs lists the runs, among some rows, whose verdicts are from least to most.
func (s screening[T]) runs(rows span, least, most verdict) []span {
	if len(s.verdicts) > 0 {
		return runsWhere(rows, func(row int) bool { return s.verdicts[row] >= least && s.verdicts[row] <= most })
	}
	if least == accepted {
		return []span{rows}
	}
	return nil
}

// pixelMagnitudes finds the largest magnitude among the channels of each pixel, by group and pixel.
func pixelMagnitudes[T simd.Float](t *team.Team, im image[T], groups int) []T {
	pixels, channels := im.N*im.H*im.W, im.channels/groups
	magnitudes := team.Take[T](&t.Scratch, groups*pixels)
	t.Range(pixels, intmath.CeilDiv(im.channels, 8), func(_ *team.Scratch, lo, hi int) {
		for group := range groups {
			simd.MaxAbs(simd.Rows(magnitudes[group*pixels+lo:], 1), simd.Rows(im.data, im.C).At(lo, group*channels), hi-lo, channels)
		}
	})
	return magnitudes
}

// Screen depends on the data and the shapes alone, so a tile's verdict is the same at any number of threads.
func (t *tiled[T]) Screen(workers *team.Team, src []T) screening[T] {
	images, lines, tiles := t.groups*t.src.N, len(t.down.starts), len(t.across.starts)
	all := screening[T]{
		verdicts:   team.Take[verdict](&workers.Scratch, images*lines*tiles),
		magnitudes: pixelMagnitudes(workers, newImage(t.src, src, span{0, t.groups * t.k}), t.groups),
		empty:      team.Take[uint8](&workers.Scratch, images*t.dst.H*t.dst.W),
	}
	clear(all.verdicts)
	clear(all.empty)
	workers.Range(images*lines, winograd.Outputs*t.src.W, func(s *team.Scratch, lo, hi int) {
		for i := lo; i < hi; i++ {
			line := tileLine[T]{t, all.part(i/lines, images), t.down.starts[i%lines]}
			line.verdicts = equalPart(line.verdicts, i%lines, lines)
			s.Scope(func() { line.screen(s) })
		}
	})
	return all
}

// tileLine is one line of tiles, with their verdicts and the maps of their image.
type tileLine[T simd.Float] struct {
	*tiled[T]
	screening[T]
	top int // its first position
}

// screen finds the largest magnitude in each receptive field, and judges the tiles by those.
// That is a max pool of the pixels' magnitudes, which it takes down and then across.
func (l tileLine[T]) screen(s *team.Scratch) {
	take := func(rows, n int) simd.Matrix[T] { return simd.Rows(team.Take[T](s, rows*n), n) }
	// The last tiles run past the image's edge, and their surplus outputs read pixels too.
	length := (l.across.positions+(winograd.Outputs-1)*l.across.spacing-1)*l.across.srcStep + 1
	left, right := l.across.offsets()
	columns, fields, extremes := take(winograd.Outputs, length+right-left), take(winograd.Outputs, length), take(2, length)
	for _, down := range l.down.phases {
		if l.top >= down.positions {
			continue
		}
		l.poolDown(columns, down, left)
		for _, across := range l.across.phases {
			simd.Copy(fields, columns.At(0, across.terms[0].offset-left), winograd.Outputs, length)
			for _, term := range across.terms[1:] {
				simd.Map(simd.Max, fields, fields, columns.At(0, term.offset-left), winograd.Outputs, length, 0)
			}
			l.judge(fields, extremes, down, across)
		}
	}
	if slices.Max(l.verdicts) > accepted && l.isSparse() {
		for tile := range l.verdicts {
			l.verdicts[tile] = rejected
		}
	}
}

// poolDown sets a row of columns for each of the tiles' lines. Its first element is for column left of src.
func (l tileLine[T]) poolDown(columns simd.Matrix[T], down phase, left int) {
	clear(columns.Data)
	from, to := inside(left, 1, columns.Row, l.src.W)
	for _, term := range down.terms {
		y := l.top*l.down.srcStep + term.offset
		if lo, hi := inside(y, l.down.reach, winograd.Outputs, l.src.H); lo < hi && from < to {
			pixels := simd.Rows(l.magnitudes[(y+lo*l.down.reach)*l.src.W+left+from:], l.down.reach*l.src.W)
			simd.Map(simd.Max, columns.At(lo, from), columns.At(lo, from), pixels, hi-lo, to-from, 0)
		}
	}
}

// judge raises the verdicts by the fields of one pair of phases. Position x has column x*srcStep of fields. extremes is two spare rows.
func (l tileLine[T]) judge(fields, extremes simd.Matrix[T], down, across phase) {
	_, lines := inside(l.top, l.down.spacing, winograd.Outputs, down.positions)
	largest, smallest := extremes.At(0, 0).Data, extremes.At(1, 0).Data
	foldRows(simd.Max, largest, fields, winograd.Outputs)
	foldRows(simd.Min, smallest, fields, lines)
	step, limit := l.across.reach, transformLimit[T]()
	for tile, start := range l.across.starts {
		_, count := inside(start, l.across.spacing, winograd.Outputs, across.positions)
		first := start * l.across.srcStep
		most, least := max(largest[first], largest[first+step], largest[first+2*step], largest[first+3*step]), limit
		for j := range count {
			least = min(least, smallest[first+j*step])
		}
		switch {
		case most < limit && most < largestRatio*least:
		case most < limit && least == 0:
			pixel := (down.first+l.top*l.down.dstStep)*l.dst.W + across.first + start*l.across.dstStep
			l.verdicts[tile] = max(l.verdicts[tile], l.markEmpty(fields.At(0, first), pixel, lines, count, most))
		default: // This takes a NaN too.
			l.verdicts[tile] = rejected
		}
	}
}

// markEmpty marks the empty fields of a tile whose first output is that pixel of dst, and judges the tile by its other fields.
func (l tileLine[T]) markEmpty(fields simd.Matrix[T], pixel, lines, count int, most T) verdict {
	down, across, step := l.down.spacing*l.down.dstStep*l.dst.W, l.across.spacing*l.across.dstStep, l.across.reach
	var swamped uint8
	for i := range lines {
		for j := range count { // This has no branches, since no processor could predict them.
			field := fields.Data[i*fields.Row+j*step]
			empty := oneIf(field == 0)
			l.empty[pixel+i*down+j*across] = empty
			swamped |= oneIf(largestRatio*field <= most) &^ empty
		}
	}
	return partlyEmpty + swamped
}

// isSparse reports whether few of the pixels that the line of tiles reads are not zero.
func (l tileLine[T]) isSparse() bool {
	above, below := l.down.offsets()
	top, step := l.top*l.down.srcStep+above, l.down.spacing
	lo, hi := inside(top, step, ((winograd.Outputs-1)*l.down.reach+below-above)/step+1, l.src.H)
	nonzero, allowed := 0, (hi-lo)*l.src.W/sparseRatio
	for i := lo; i < hi && nonzero <= allowed; i++ {
		for _, magnitude := range l.magnitudes[(top+i*step)*l.src.W:][:l.src.W] {
			nonzero += int(oneIf(magnitude != 0))
		}
	}
	return nonzero <= allowed
}

// foldRows folds the first rows of src, whose stride is their length, into dst.
func foldRows[T simd.Float](f simd.Func, dst []T, src simd.Matrix[T], rows int) {
	copy(dst, src.Data[:src.Row])
	if rows > 1 {
		simd.Map(f, simd.Rows(dst, 0), simd.Rows(dst, 0), src.At(1, 0), rows-1, src.Row, 0)
	}
}

// transformLimit returns a magnitude below which the transforms and their sums are far from overflowing.
func transformLimit[T simd.Float]() T {
	limit := math.MaxFloat64
	if unsafe.Sizeof(T(0)) == 4 {
		limit = math.MaxFloat32
	}
	return T(limit / (1 << 24))
}

func oneIf(condition bool) uint8 {
	if condition {
		return 1
	}
	return 0
}
