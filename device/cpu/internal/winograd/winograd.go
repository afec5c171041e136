// Package winograd holds the matrices of Winograd's minimal filtering algorithm
// F(4, 3), which finds 4 outputs of a 3-tap filter with 6 products:
//
//	outputs = Output · ((Filter · taps) ⊙ (Input · inputs))
//
// A filter that lacks the first tap does not need the first product, and
// likewise the last, so the same matrices, trimmed, are F(4, 2) and F(4, 1).
package winograd

import (
	"math"
	"reflect"
	"slices"
)

// The sizes of F(4, 3).
const (
	Outputs = 4
	Taps    = 3
	Points  = Outputs + Taps - 1
)

// finite lists the points at which the polynomials are evaluated; the last
// point is infinity. These round 2 to 4 times less than the usual ±1 and ±2.
var finite = [Points - 1]float64{0, 0.625, -0.625, 1.5, -1.5}

// Range is the positions from Lo up to, and without, Hi.
type Range struct{ Lo, Hi int }

// Len is the number of positions.
func (r Range) Len() int { return r.Hi - r.Lo }

// Points gives the points, and so the inputs, that a filter with these taps needs.
func (r Range) Points() Range {
	points := Range{1, Points - 1}
	if r.Lo == 0 {
		points.Lo = 0
	}
	if r.Hi == Taps {
		points.Hi = Points
	}
	return points
}

// Transform is an index into [Matrices].
type Transform int

// Algorithm is the transforms for a filter with a given range of taps.
// The last two are the transposes of Output and Filter.
type Algorithm struct{ Input, Filter, Output, OutputGrad, FilterGrad Transform }

// For returns the algorithm for a filter with these taps.
func For(taps Range) Algorithm { return algorithms[taps.Lo][taps.Hi] }

// Matrix is a list of rows.
type Matrix [][]float64

// Matrices lists every distinct transform.
var Matrices, algorithms = build()

func build() (all []Matrix, table [Taps][Taps + 1]Algorithm) {
	add := func(m Matrix) Transform {
		i := slices.IndexFunc(all, func(known Matrix) bool { return reflect.DeepEqual(known, m) })
		if i < 0 {
			i = len(all)
			all = append(all, m)
		}
		return Transform(i)
	}
	for lo := range Taps {
		for hi := lo + 1; hi <= Taps; hi++ {
			taps, outputs := Range{lo, hi}, Range{0, Outputs}
			points := taps.Points()
			table[lo][hi] = Algorithm{
				Input:      add(tabulate(points, points, input)),
				Filter:     add(tabulate(points, taps, filter)),
				Output:     add(tabulate(outputs, points, transposed(output))),
				OutputGrad: add(tabulate(points, outputs, output)),
				FilterGrad: add(tabulate(taps, points, transposed(filter))),
			}
		}
	}
	return all, table
}

func tabulate(rows, cols Range, entry func(row, col int) float64) Matrix {
	m := make(Matrix, rows.Len())
	for i := range m {
		for col := cols.Lo; col < cols.Hi; col++ {
			m[i] = append(m[i], entry(rows.Lo+i, col))
		}
	}
	return m
}

func transposed(entry func(int, int) float64) func(int, int) float64 {
	return func(row, col int) float64 { return entry(col, row) }
}

// power is a point raised to the power k. At infinity, only the highest of a polynomial's terms counts.
func power(point, k, terms int) float64 {
	switch {
	case point < len(finite):
		return math.Pow(finite[point], float64(k))
	case k == terms-1:
		return 1
	}
	return 0
}

// output and filter give the entries of those matrices. filter also divides by the denominator of Lagrange's interpolation.
func output(point, k int) float64 { return power(point, k, Outputs) }

func filter(point, k int) float64 {
	scale := 1.0
	for other, p := range finite {
		if point < len(finite) && other != point {
			scale *= finite[point] - p
		}
	}
	return power(point, k, Taps) / scale
}

// input is coefficient k of the monic polynomial whose roots are the other finite points.
func input(point, k int) float64 {
	polynomial := [Points]float64{1}
	for other, p := range finite {
		if other == point {
			continue
		}
		for i := Points - 1; i > 0; i-- {
			polynomial[i] = polynomial[i-1] - p*polynomial[i]
		}
		polynomial[0] *= -p
	}
	return polynomial[k]
}
