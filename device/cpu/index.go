package cpu

import (
	"fmt"
	"math"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/device/internal/loopnest"
	"github.com/eddy/eddy/ir"
)

const (
	// longScatter is the most elements that a scatter adds up in the tensor's own type. Any number of
	// them may meet in one place, as a padding token's gradients do, so longer sums are kept in float64.
	longScatter = 128
	// sumsWidth is how many columns have float64 sums at one time, which bounds the scratch memory.
	sumsWidth = 32
)

// indexing is the geometry of a gather or a scatter. The index chooses among the elements
// of the whole tensor along one axis; the picked tensor has one element for each choice.
type indexing struct {
	wholeLength, pickedLength              int // along the axis
	wholeStride, pickedStride, indexStride int // along the axis
	indexColumnStride                      int // 0 if neighbouring columns share their index, and else 1
}

// place returns the index of picked element i in a column, and fails the run if that is out of range.
func (g *indexing) place(index []int64, i, col int) int {
	return checkPlace(index[i*g.indexStride+col*g.indexColumnStride], g.wholeLength)
}

// isContiguous reports whether each line is a run of neighbours in all three tensors. There is then one column.
func (g *indexing) isContiguous() bool {
	return g.wholeStride == 1 && g.indexStride == 1 && g.pickedLength > 1 && g.wholeLength > 1
}

// indexError is a type of its own so that [checkPlace] is small enough to be inlined.
type indexError struct {
	index  int64
	length int
}

func (e indexError) Error() string {
	return fmt.Sprintf("index %d is out of range for length %d", e.index, e.length)
}

func gather[T ir.Number](p ir.Gather, s signature) kernel {
	whole, picked := s.in[0].Shape, s.out.Shape
	if p.Scatter {
		whole, picked = picked, whole
	}
	wholeStrides, pickedStrides, indexStrides := whole.Strides(), picked.Strides(), loopnest.BroadcastStrides(s.in[1].Shape, len(picked))
	// Lines along the axis share no element, so tasks take whole ones, and a scatter's sums have one order.
	n := newNest(loops(picked.With(p.Axis, 1), wholeStrides, pickedStrides, indexStrides))
	g := &indexing{
		wholeLength: whole[p.Axis], pickedLength: picked[p.Axis],
		wholeStride: wholeStrides[p.Axis], pickedStride: pickedStrides[p.Axis], indexStride: indexStrides[p.Axis],
		indexColumnStride: n.cols.strides[2],
	}
	return func(c *call) {
		wholeData, pickedData := operand[T](c, 0), result[T](c)
		if p.Scatter {
			wholeData, pickedData = pickedData, wholeData
			clearBytes(c, c.out)
		}
		n.each(c.Team, team.Grain/8, func(scratch *team.Scratch, at offsets, rows, cols int) {
			for row := range rows {
				whole := wholeData[at[0]+row*n.rows.strides[0]:]
				picked := pickedData[at[1]+row*n.rows.strides[1]:]
				index := operand[int64](c, 1)[at[2]+row*n.rows.strides[2]:]
				switch {
				case !p.Scatter:
					gatherLines(g, whole, picked, index, cols)
				case g.pickedLength <= longScatter || s.out.DType != ir.Float32:
					scatterLines(g, whole, picked, index, cols)
				default:
					scratch.Scope(func() { scatterLongLines(scratch, g, whole, picked, index, cols) })
				}
			}
		})
	}
}

// gatherLines fills the picked lines of some neighbouring columns.
func gatherLines[T ir.Number](g *indexing, whole, picked []T, index []int64, cols int) {
	if g.isContiguous() {
		picked = picked[:g.pickedLength]
		for i, place := range index[:len(picked)] {
			picked[i] = whole[checkPlace(place, g.wholeLength)]
		}
		return
	}
	for i := range g.pickedLength {
		for col := range cols {
			picked[i*g.pickedStride+col] = whole[g.place(index, i, col)*g.wholeStride+col]
		}
	}
}

// scatterLines adds the picked lines of some neighbouring columns into the whole ones.
func scatterLines[T ir.Number](g *indexing, whole, picked []T, index []int64, cols int) {
	if g.isContiguous() {
		picked = picked[:g.pickedLength]
		for i, place := range index[:len(picked)] {
			whole[checkPlace(place, g.wholeLength)] += picked[i]
		}
		return
	}
	for i := range g.pickedLength {
		for col := range cols {
			whole[g.place(index, i, col)*g.wholeStride+col] += picked[i*g.pickedStride+col]
		}
	}
}

// scatterLongLines is [scatterLines] with sums in float64. It touches only the sums that the
// index names, so its time does not grow with the length of the whole lines.
func scatterLongLines[T ir.Number](s *team.Scratch, g *indexing, whole, picked []T, index []int64, cols int) {
	width := min(cols, sumsWidth)
	if g.indexColumnStride != 0 {
		width = 1
	}
	sums := team.Take[float64](s, g.wholeLength*width)
	for first := 0; first < cols; first += width {
		n := min(width, cols-first)
		for i := range g.pickedLength {
			clear(sums[g.place(index, i, first)*width:][:n])
		}
		for i := range g.pickedLength {
			sum := sums[g.place(index, i, first)*width:][:n]
			for col, term := range picked[i*g.pickedStride+first:][:n] {
				sum[col] += float64(term)
			}
		}
		for i := range g.pickedLength {
			place := g.place(index, i, first)
			total := whole[place*g.wholeStride+first:][:n]
			for col, sum := range sums[place*width:][:n] {
				total[col] = T(sum)
			}
		}
	}
}

func argMax[T simd.Float](p ir.ArgMax, s signature) kernel {
	length, inner := s.in[0].Shape[p.Axis], s.in[0].Shape[p.Axis+1:].Size()
	return func(c *call) {
		c.Range(s.out.Shape.Size(), length, func(_ *team.Scratch, lo, hi int) {
			x, places := operand[T](c, 0), result[int32](c)
			// Counting the rows and columns saves a division for each line.
			row, col := lo/inner, lo%inner
			for i := lo; i < hi; i++ {
				places[i] = firstMaximum(x[row*length*inner+col:], length, inner)
				col++
				if col == inner {
					row++
					col = 0
				}
			}
		})
	}
}

// firstMaximum is the place of the first NaN, or else of the first maximum, in a strided line.
func firstMaximum[T simd.Float](line []T, length, stride int) int32 {
	best, largest := 0, line[0]
	for i := 1; i < length && !math.IsNaN(float64(largest)); i++ {
		value := line[i*stride]
		if value > largest || math.IsNaN(float64(value)) {
			best = i
		}
		largest = max(largest, value)
	}
	return int32(best)
}
