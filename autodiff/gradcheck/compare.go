package gradcheck

import (
	"cmp"
	"math"
	"slices"
)

// mismatch is one element of x for which the two derivatives of a weighted sum of the outputs differ.
type mismatch struct {
	element           int
	analytic, numeric float64
}

// comparison is the two derivatives of a weighted sum along one direction.
type comparison struct {
	analytic, numeric float64
	allowed           float64 // their difference
	kinks             []int   // the outputs that were left out of the sum
}

// excess is over 1, or NaN, if the two disagree.
func (c comparison) excess() float64 {
	return math.Abs(c.analytic-c.numeric) / (c.allowed + math.SmallestNonzeroFloat64)
}

func (c comparison) agrees() bool { return c.excess() <= 1 }

// compare differentiates a weighted sum of the outputs in both ways. It leaves
// out those that have a kink along the direction, and those that are known to have one.
func (c *checker) compare(f *function, weights, direction []float64, h float64, knownKinks ...int) (comparison, error) {
	s, err := c.differentiate(f, direction, h)
	if err != nil {
		return comparison{}, err
	}
	result := comparison{kinks: slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.kinks, knownKinks))))}
	weights = without(weights, result.kinks)
	gradient, err := f.vjp(weights)
	if err != nil {
		return comparison{}, err
	}
	var size, noise float64
	for j, w := range weights {
		result.numeric += w * s.values[j]
		size = math.Hypot(size, w*s.values[j])
		noise = math.Hypot(noise, w*s.noise[j])
	}
	for i, d := range direction {
		if d != 0 && (isFinite(gradient[i]) || len(result.kinks) == 0) { // At a kink, even a weight of 0 may give NaN.
			result.analytic += d * gradient[i]
		}
	}
	result.allowed = c.Tolerance*size + 4*noise
	return result, nil
}

// alongRandomDirections compares along two directions, each with the first of the steps that meets no kink, or else with all.
func (c *checker) alongRandomDirections(f *function, steps []float64) (kinks []int, wrong *mismatch, err error) {
	relative, even := c.directions(f.x)
	for _, direction := range [][]float64{even, relative} {
		weights := c.noise(len(f.y))
		for _, h := range steps {
			result, err := c.compare(f, weights, direction, h)
			if err == nil && !result.agrees() {
				result, err = c.reconsider(f, weights, direction, h, result)
			}
			if err != nil {
				return nil, nil, err
			}
			kinks = result.kinks
			if !result.agrees() {
				wrong, err := c.bisect(f, without(weights, kinks), direction, h)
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
	rows := make([][]float64, len(f.y))
	for j := range rows {
		var err error
		rows[j], err = f.vjp(unit(len(f.y), j))
		if err != nil {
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
			allowed := c.Tolerance*(math.Abs(numeric)+scale+typical(rows[j])) + 4*s.noise[j]
			entry := comparison{analytic: rows[j][i], numeric: numeric, allowed: allowed}
			if entry.agrees() || slices.Contains(s.kinks, j) || !isFinite(entry.analytic) && len(s.kinks) > 0 {
				continue
			}
			excused, err := c.isAtMissedKink(f, i, j, h)
			if err != nil || !excused {
				return &mismatch{i, entry.analytic, numeric}, err
			}
		}
	}
	return nil, nil
}

// unit is the vector of length n with a 1 at index i.
func unit(n, i int) []float64 {
	v := make([]float64, n)
	v[i] = 1
	return v
}
