package spec

import (
	"math"
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/winograd"
)

// Transform is the arithmetic of one of Winograd's matrices. The points come in
// pairs ±p, so pairs of rows or columns share theirs.
type Transform struct {
	Inputs, Outputs int
	Paired          []int     // first, each of these inputs and the next become their sum and their difference
	Steps           []Step    // then these give the outputs
	Factors         []float64 // the magnitudes of the coefficients, other than 1
}

// Step sets an output to the sum of Even. If it has Odd, it sets that output to Even + Odd and the next one to Even - Odd.
type Step struct {
	Output    int
	Even, Odd []Term
}

// Term is an input times a coefficient. A sum begins with the term that is cheapest to begin with.
type Term struct {
	Input       int
	Coefficient float64
}

// Transforms plans each of [winograd.Matrices].
func Transforms() (all []Transform) {
	for _, matrix := range winograd.Matrices {
		rows, paired := foldColumns(matrix)
		all = append(all, Transform{len(rows[0]), len(rows), paired, steps(rows), factors(rows)})
	}
	return all
}

func steps(rows winograd.Matrix) (all []Step) {
	for i := 0; i < len(rows); i++ {
		if i+1 == len(rows) || !mirrored(rows[i], rows[i+1]) {
			all = append(all, Step{Output: i, Even: terms(rows[i])})
			continue
		}
		same, opposite := butterfly(rows[i], rows[i+1])
		all = append(all, Step{i, terms(same), terms(opposite)})
		i++
	}
	return all
}

func terms(coefficients []float64) (sum []Term) {
	first := slices.Index(coefficients, 1)
	if first < 0 {
		first = slices.IndexFunc(coefficients, func(v float64) bool { return v > 0 })
	}
	for input, v := range coefficients {
		if input == first {
			sum = slices.Insert(sum, 0, Term{input, v})
		} else if v != 0 {
			sum = append(sum, Term{input, v})
		}
	}
	return sum
}

func factors(m winograd.Matrix) (all []float64) {
	for _, v := range slices.Concat(m...) {
		v = math.Abs(v)
		if v != 0 && v != 1 && !slices.Contains(all, v) {
			all = append(all, v)
		}
	}
	return all
}

// mirrored reports whether a and b differ in signs only, and in some but not all.
func mirrored(a, b []float64) bool {
	same, opposite := butterfly(a, b)
	nonzero := func(v float64) bool { return v != 0 }
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x) == math.Abs(y) }) &&
		slices.ContainsFunc(same, nonzero) && slices.ContainsFunc(opposite, nonzero)
}

// butterfly returns half the sum and half the difference of a and b.
func butterfly(a, b []float64) (same, opposite []float64) {
	for i := range a {
		same = append(same, (a[i]+b[i])/2)
		opposite = append(opposite, (a[i]-b[i])/2)
	}
	return same, opposite
}

// foldColumns rewrites m to act on the sum and the difference of each pair of
// inputs whose columns are mirrored, and lists the first of each pair.
func foldColumns(m winograd.Matrix) (rows winograd.Matrix, paired []int) {
	columns := transposed(m)
	for col := 0; col+1 < len(columns); col++ {
		if mirrored(columns[col], columns[col+1]) {
			columns[col], columns[col+1] = butterfly(columns[col], columns[col+1])
			paired = append(paired, col)
			col++
		}
	}
	return transposed(columns), paired
}

func transposed(m winograd.Matrix) winograd.Matrix {
	t := make(winograd.Matrix, len(m[0]))
	for _, row := range m {
		for col, v := range row {
			t[col] = append(t[col], v)
		}
	}
	return t
}
