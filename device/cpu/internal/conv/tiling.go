package conv

import (
	"maps"
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/winograd"
)

// tiling is one axis cut up for Winograd's algorithm F(4, 3). Positions are grouped into tiles of four. Terms are grouped
// into windows of up to three, whose cells lie as far apart as those of neighbouring positions in a tile. That makes any
// stride, dilation and kernel length a sum of plain filters of at most three taps. For example, five taps with stride 2
// are one filter of three taps on the even cells, plus one of two taps on the odd cells.
//
// A point is one of the up to six values into which the algorithm transforms a window, a filter or a tile.
type tiling struct {
	axis
	reach   int   // cells of src between two neighbours in a tile
	starts  []int // each tile's first position
	run     []int // how many tiles follow each other without a gap, from each on
	windows []window
	outputs []stage // by phase
	filters []filter

	sources, sums, weights int // the points in all the windows, all the outputs and all the filters
}

// stage is a transform to or from a run of points.
type stage struct {
	taps  winograd.Range
	first int // its first point's place among the points of its kind
}

func (s stage) points() winograd.Range        { return s.taps.Points() }
func (s stage) algorithm() winograd.Algorithm { return winograd.For(s.taps) }

// place finds a point among the points of its kind.
func (s stage) place(point int) int { return s.first + point - s.points().Lo }

// window is up to three terms that read src through one transform. offset is the offset that its tap 0 has, or would have.
type window struct {
	stage
	offset int
}

// filter is the taps through which one window reaches one phase.
type filter struct {
	stage
	window, phase int
	tap, tapStep  int
}

// newTiling fails if a phase has no terms.
func newTiling(a axis) (tiling, bool) {
	t := tiling{axis: a, reach: a.srcStep * a.spacing}
	t.cutTiles()
	t.groupWindows()
	for i, p := range a.phases {
		if len(p.terms) == 0 {
			return t, false
		}
		output := stage{winograd.Range{Lo: winograd.Taps}, t.sums}
		for j, w := range t.windows {
			if f, ok := t.newFilter(w, p.terms); ok {
				f.window, f.phase, f.first = j, i, t.weights
				t.filters = append(t.filters, f)
				t.weights += f.points().Len()
				output.taps = winograd.Range{Lo: min(output.taps.Lo, f.taps.Lo), Hi: max(output.taps.Hi, f.taps.Hi)}
			}
		}
		t.outputs = append(t.outputs, output)
		t.sums += output.points().Len()
	}
	return t, true
}

func (t *tiling) cutTiles() {
	stride := winograd.Outputs * t.spacing
	for lattice := range min(t.spacing, t.positions) {
		for start := lattice; start < t.positions; start += stride {
			t.starts = append(t.starts, start)
			t.run = append(t.run, (t.positions-start+stride-1)/stride)
		}
	}
}

func (t *tiling) groupWindows() {
	left := map[int]bool{}
	for _, p := range t.phases {
		for _, term := range p.terms {
			left[term.offset] = true
		}
	}
	for _, offset := range slices.Sorted(maps.Keys(left)) {
		w := window{stage{first: t.sources}, offset}
		for w.taps.Hi < winograd.Taps && left[offset+w.taps.Hi*t.reach] {
			delete(left, offset+w.taps.Hi*t.reach)
			w.taps.Hi++
		}
		switch w.taps.Len() {
		case 0:
			continue
		case 1: // A lone tap needs the fewest points when it is the middle one.
			w.taps = winograd.Range{Lo: 1, Hi: 2}
			w.offset -= t.reach
		}
		t.windows = append(t.windows, w)
		t.sources += w.points().Len()
	}
}

// newFilter finds the terms that fall in a window. They are neighbours, and their taps evenly spaced.
func (t *tiling) newFilter(w window, terms []term) (f filter, ok bool) {
	for slot := w.taps.Lo; slot < w.taps.Hi; slot++ {
		i := slices.IndexFunc(terms, func(x term) bool { return x.offset == w.offset+slot*t.reach })
		switch {
		case i < 0:
			continue
		case !ok:
			f.taps.Lo, f.tap = slot, terms[i].tap
			ok = true
		default:
			f.tapStep = (terms[i].tap - f.tap) / (slot - f.taps.Lo)
		}
		f.taps.Hi = slot + 1
	}
	return f, ok
}

// products lists the place of each point of each filter among the windows, the filters and the outputs.
func (t *tiling) products() (list []product) {
	for _, f := range t.filters {
		for point := f.points().Lo; point < f.points().Hi; point++ {
			list = append(list, product{t.windows[f.window].place(point), f.place(point), t.outputs[f.phase].place(point), 1})
		}
	}
	return list
}
