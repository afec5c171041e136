package gradcheck

import (
	"math"
	"slices"
)

const (
	step     = 1e-5
	rounding = 1e-14 // the relative error of a float64 result, with room for long sums
)

// slopes is the numeric derivative of each output along one direction.
type slopes struct {
	values []float64 // 0 at a kink
	noise  []float64 // how far rounding may have moved each value; 0 at a kink
	kinks  []int     // the outputs that have no derivative along the direction
}

// differentiate takes central differences at steps of h and h/2, and extrapolates them. Where the function is smooth the
// two agree, and the slope changes twice as much across h as across h/2. A kink within h breaks one of those rules.
func (c *checker) differentiate(f *function, direction []float64, h float64) (slopes, error) {
	var at [4][]float64
	for i, distance := range [...]float64{h, -h, h / 2, -h / 2} {
		var err error
		at[i], err = f.at(addScaled(f.x, distance, direction))
		if err != nil {
			return slopes{}, err
		}
	}
	s := slopes{values: make([]float64, len(f.y)), noise: make([]float64, len(f.y))}
	roughness := make([]float64, len(f.y))
	for j, y := range f.y {
		wide, narrow := (at[0][j]-at[1][j])/(2*h), (at[2][j]-at[3][j])/h
		wideBend, narrowBend := (at[0][j]-y+at[1][j]-y)/h, (at[2][j]-y+at[3][j]-y)/(h/2)
		s.values[j] = (4*narrow - wide) / 3
		roughness[j] = max(math.Abs(wide-narrow), math.Abs(wideBend-2*narrowBend))
	}
	trusted := slices.Clone(s.values) // The slopes across jumps are left out, since they would dwarf the rest.
	for j, slope := range trusted {
		if roughness[j] > math.Abs(slope)/1000 {
			trusted[j] = 0
		}
	}
	typicalValue, typicalSlope := typical(f.y), typical(trusted)
	for j, y := range f.y {
		s.noise[j] = rounding * (math.Abs(y) + typicalValue) / h
		isSmooth := roughness[j] <= c.Tolerance/10*(math.Abs(s.values[j])+typicalSlope)+4*s.noise[j]
		if !isSmooth {
			s.values[j], s.noise[j] = 0, 0
			s.kinks = append(s.kinks, j)
		}
	}
	return s, nil
}

// directions gives two random ones. The first moves each element in proportion to itself, and so does
// not cross a pole at 0. The second moves small elements as far as large ones.
func (c *checker) directions(x []float64) (relative, even []float64) {
	size := typical(x)
	if size == 0 {
		size = 1
	}
	relative, even = c.noise(len(x)), c.noise(len(x))
	for i, v := range x {
		if isFinite(v) {
			relative[i] *= max(math.Abs(v), size/1000)
			even[i] *= size
		} else {
			relative[i], even[i] = 0, 0
		}
	}
	return relative, even
}

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// typical is the mean magnitude of the values, with those that are not finite taken as 0.
func typical(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		if isFinite(v) {
			sum += math.Abs(v)
		}
	}
	return sum / float64(max(len(values), 1))
}
