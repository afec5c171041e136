package gradcheck

import (
	"cmp"
	"math"
	"slices"
)

const (
	step     = 1e-5
	rounding = 1e-14 // of a float64 result, relative, with room for long sums
)

// slopes is the numeric derivative of each output along one direction.
type slopes struct {
	values, noise []float64 // both 0 at a kink
	kinks         []int
}

// differentiate takes central differences at h and h/2. Where the function is smooth
// they agree, and the bend across h is twice that across h/2; a kink within h breaks one of the two.
func (c *checker) differentiate(f *function, direction []float64, h float64) (slopes, error) {
	var at [4][]float64
	for i, distance := range [...]float64{h, -h, h / 2, -h / 2} {
		x := slices.Clone(f.x)
		for j, d := range direction {
			x[j] += distance * d
		}
		var err error
		if at[i], err = f.at(x); err != nil {
			return slopes{}, err
		}
	}
	s, doubt := slopes{values: make([]float64, len(f.y)), noise: make([]float64, len(f.y))}, make([]float64, len(f.y))
	for j, y := range f.y {
		wide, narrow := (at[0][j]-at[1][j])/(2*h), (at[2][j]-at[3][j])/h
		wideBend, narrowBend := (at[0][j]-y+at[1][j]-y)/h, (at[2][j]-y+at[3][j]-y)/(h/2)
		s.values[j], doubt[j] = (4*narrow-wide)/3, max(math.Abs(wide-narrow), math.Abs(wideBend-2*narrowBend))
	}
	trusted := slices.Clone(s.values) // without the slopes of jumps, which would dwarf the rest
	for j, slope := range trusted {
		if doubt[j] > math.Abs(slope)/1000 {
			trusted[j] = 0
		}
	}
	typicalValue, typicalSlope := typical(f.y), typical(trusted)
	for j, y := range f.y {
		s.noise[j] = rounding * (math.Abs(y) + typicalValue) / h
		if smooth := doubt[j] <= c.Tolerance/10*(math.Abs(s.values[j])+typicalSlope)+4*s.noise[j]; !smooth {
			s.values[j], s.noise[j], s.kinks = 0, 0, append(s.kinks, j)
		}
	}
	return s, nil
}

func isFinite(v float64) bool { return v*0 == 0 }

// typical is the mean magnitude of the finite values.
func typical(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		if isFinite(v) {
			sum += math.Abs(v)
		}
	}
	return sum / float64(len(values))
}

// mismatch is one element of x for which the two derivatives of a weighted sum of the outputs differ.
type mismatch struct {
	element           int
	analytic, numeric float64
}

// comparison is the two derivatives of a weighted sum along one direction.
type comparison struct {
	analytic, numeric, allowed float64
	kinks                      []int
}

// excess is over 1, or NaN, if the two disagree.
func (c comparison) excess() float64 {
	return math.Abs(c.analytic-c.numeric) / (c.allowed + math.SmallestNonzeroFloat64)
}
func (c comparison) agrees() bool { return c.excess() <= 1 }

// compare leaves the outputs that have a kink out of the sum.
func (c *checker) compare(f *function, weights, direction []float64, h float64) (comparison, error) {
	s, err := c.differentiate(f, direction, h)
	if err != nil {
		return comparison{}, err
	}
	weights = slices.Clone(weights)
	for _, j := range s.kinks {
		weights[j] = 0
	}
	gradient, err := f.pull(weights)
	if err != nil {
		return comparison{}, err
	}
	result := comparison{kinks: s.kinks}
	var size, noise float64
	for j, w := range weights {
		result.numeric += w * s.values[j]
		size, noise = math.Hypot(size, w*s.values[j]), math.Hypot(noise, w*s.noise[j])
	}
	for i, d := range direction {
		if d != 0 && (isFinite(gradient[i]) || len(s.kinks) == 0) { // at a kink, even a weight of 0 may give NaN
			result.analytic += d * gradient[i]
		}
	}
	result.allowed = c.Tolerance*size + 4*noise
	return result, nil
}

// directions gives two random ones. The first moves each element in proportion
// to itself, and so respects poles at 0; the second moves small elements as far as large ones.
func (c *checker) directions(x []float64) (relative, even []float64) {
	size := typical(x)
	if size == 0 {
		size = 1
	}
	relative, even = c.noise(len(x)), c.noise(len(x))
	for i, v := range x {
		if relative[i], even[i] = relative[i]*max(math.Abs(v), size/1000), even[i]*size; !isFinite(v) {
			relative[i], even[i] = 0, 0
		}
	}
	return relative, even
}

// alongRandomDirections uses the first of the steps that meets no kink, or else the last.
func (c *checker) alongRandomDirections(f *function, steps []float64) (kinks []int, wrong *mismatch, err error) {
	relative, even := c.directions(f.x)
	for _, direction := range [][]float64{even, relative} {
		weights := c.noise(len(f.y))
		for _, h := range steps {
			result, err := c.compare(f, weights, direction, h)
			if err != nil {
				return nil, nil, err
			}
			if kinks = result.kinks; !result.agrees() {
				wrong, err := c.bisect(f, weights, direction, h)
				return kinks, wrong, err
			}
			if len(kinks) == 0 {
				break
			}
		}
	}
	return kinks, nil, nil
}

// bisect narrows a direction that disagrees down to one element.
func (c *checker) bisect(f *function, weights, direction []float64, h float64) (*mismatch, error) {
	along := func(lo, hi int) (comparison, error) {
		part := make([]float64, len(direction))
		copy(part[lo:hi], direction[lo:hi])
		return c.compare(f, weights, part, h)
	}
	lo, hi := 0, len(direction)
	for hi-lo > 1 {
		middle := (lo + hi) / 2
		left, err := along(lo, middle)
		if err != nil {
			return nil, err
		}
		right, err := along(middle, hi)
		if err != nil {
			return nil, err
		}
		if left.excess() >= right.excess() || math.IsNaN(left.excess()) {
			hi = middle
		} else {
			lo = middle
		}
	}
	result, err := along(lo, hi)
	return &mismatch{lo, result.analytic / direction[lo], result.numeric / direction[lo]}, err
}

// entryByEntry compares the whole Jacobian.
func (c *checker) entryByEntry(f *function) (*mismatch, error) {
	unit := func(n, i int) []float64 {
		v := make([]float64, n)
		v[i] = 1
		return v
	}
	rows := make([][]float64, len(f.y))
	for j := range rows {
		var err error
		if rows[j], err = f.pull(unit(len(f.y), j)); err != nil {
			return nil, err
		}
	}
	size := typical(f.x)
	for i, x := range f.x {
		h := step * cmp.Or(max(math.Abs(x), size/1000), 1)
		if !isFinite(h) {
			continue
		}
		s, err := c.differentiate(f, unit(len(f.x), i), h)
		if err != nil {
			return nil, err
		}
		scale := typical(s.values)
		for j, numeric := range s.values {
			entry := comparison{analytic: rows[j][i], numeric: numeric, allowed: c.Tolerance*(math.Abs(numeric)+scale+typical(rows[j])) + 4*s.noise[j]}
			if !entry.agrees() && !slices.Contains(s.kinks, j) && (isFinite(entry.analytic) || len(s.kinks) == 0) {
				return &mismatch{i, entry.analytic, numeric}, nil
			}
		}
	}
	return nil, nil
}
