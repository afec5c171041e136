package cpu

import (
	"math"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// warper turns each line of flow into a table of taps, and applies that across the channels.
type warper[T simd.Float] struct {
	ir.Warp
	ir.Images
}

func warp[T simd.Float](p ir.Warp, s signature) kernel {
	w := warper[T]{p, ir.NHWC.Images(s.in[0].Shape)}
	if few := (&pixelWarper[T]{w}); w.C <= fewChannels && w.Order == [2]int{} {
		return [...]kernel{ir.WarpOutput: few.sample, ir.WarpImage: few.splat, ir.WarpFlow: few.flowGradient}[p.Find]
	}
	return [...]kernel{ir.WarpOutput: w.sample, ir.WarpImage: w.splat, ir.WarpFlow: w.flowGradient}[p.Find]
}

// image views the image to which a line belongs, with a row for each pixel.
func (w warper[T]) image(data []T, line int) simd.Matrix[T] { return w.line(data, line-line%w.H) }

func (w warper[T]) line(data []T, line int) simd.Matrix[T] {
	return simd.Rows(data[line*w.W*w.C:], w.C)
}

func (w warper[T]) flowOf(flow []T, line int) []T { return flow[2*line*w.W:][:2*w.W] }

// displaced is where a line of flow takes one of its pixels.
func displaced[T simd.Float](flow []T, x, y int) (u, v float64) {
	return float64(x) + float64(flow[2*x]), float64(y) + float64(flow[2*x+1])
}

// interior is the positions that lie strictly inside an image.
type interior struct{ right, bottom float64 }

func (w warper[T]) interior() interior { return interior{float64(w.W - 1), float64(w.H - 1)} }

func (in interior) holds(u, v float64) bool { return u > 0 && u < in.right && v > 0 && v < in.bottom }

func (w warper[T]) sample(c *call) {
	c.Range(w.N*w.H, w.W*(w.C+32), func(s *team.Scratch, lo, hi int) {
		taps := w.takeTaps(s)
		for line := lo; line < hi; line++ {
			w.fill(taps, operand[T](c, 1), line, w.Order)
			taps.Gather(w.line(result[T](c), line), w.image(operand[T](c, 0), line), w.C)
		}
	})
}

// splat gives each task some channels of one image, so that no two add to one element.
func (w warper[T]) splat(c *call) {
	width := team.CeilDiv(team.CeilDiv(w.C, team.CeilDiv(c.Size(), w.N)), 16) * 16
	across := team.CeilDiv(w.C, width)
	c.For(w.N*across, func(s *team.Scratch, task int) {
		top, col := task/across*w.H, task%across*width
		image, n, taps := w.image(result[T](c), top).At(0, col), min(width, w.C-col), w.takeTaps(s)
		simd.Clear(image, w.H*w.W, n)
		for line := top; line < top+w.H; line++ {
			w.fill(taps, operand[T](c, 1), line, w.Order)
			taps.Scatter(image, w.line(operand[T](c, 0), line).At(0, col), n)
		}
	})
}

func (w warper[T]) flowGradient(c *call) {
	c.Range(w.N*w.H, 2*w.W*(w.C+32), func(s *team.Scratch, lo, hi int) {
		taps, slopes := w.takeTaps(s), simd.Rows(team.Take[T](s, w.W*w.C), w.C)
		for line := lo; line < hi; line++ {
			for component := range 2 {
				order := w.Order
				order[component]++
				w.fill(taps, operand[T](c, 1), line, order)
				taps.Gather(slopes, w.image(operand[T](c, 0), line), w.C)
				gradient := simd.Rows(result[T](c)[2*line*w.W+component:], 2)
				simd.Fold(simd.MulAdd, gradient, slopes, w.line(operand[T](c, 2), line), w.W, w.C)
			}
		}
	})
}

func (w warper[T]) takeTaps(s *team.Scratch) simd.Taps[T] {
	return simd.Taps[T]{Inputs: w.H * w.W, Start: team.Take[int32](s, w.W+1), Index: team.Take[int32](s, 4*w.W), Weight: team.Take[T](s, 4*w.W)}
}

// fill makes the table for one line, leaving out the taps that fall outside the image.
func (w warper[T]) fill(taps simd.Taps[T], flow []T, line int, order [2]int) {
	flow = w.flowOf(flow, line)
	y, inner, used := line%w.H, w.interior(), 0
	across, down := linearWeights(order[0]), linearWeights(order[1])
	taps.Start[0] = 0
	for x := range w.W {
		if u, v := displaced(flow, x, y); inner.holds(u, v) {
			left, top := int(u), int(v)
			before, after := across.at(u - float64(left))
			above, below := down.at(v - float64(top))
			at, index, weight := int32(top*w.W+left), (*[4]int32)(taps.Index[used:]), (*[4]T)(taps.Weight[used:])
			index[0], index[1], index[2], index[3] = at, at+1, at+int32(w.W), at+int32(w.W)+1
			weight[0], weight[1], weight[2], weight[3] = T(above*before), T(above*after), T(below*before), T(below*after)
			used += 4
		} else {
			used += w.fillAtEdge(taps.Index[used:], taps.Weight[used:], u, v, order)
		}
		taps.Start[x+1] = int32(used)
	}
}

// fillAtEdge writes the taps of a position that is not strictly inside the image, and counts them.
func (w warper[T]) fillAtEdge(index []int32, weights []T, u, v float64, order [2]int) (used int) {
	if math.IsNaN(u) || math.IsNaN(v) {
		index[0], weights[0] = 0, T(math.NaN())
		return 1
	}
	left, before, after := neighbours(u, w.W, order[0], w.Border)
	top, above, below := neighbours(v, w.H, order[1], w.Border)
	for i, weight := range [...]float64{above * before, above * after, below * before, below * after} {
		if col, row := left+i%2, top+i/2; uint(col) < uint(w.W) && uint(row) < uint(w.H) {
			index[used], weights[used] = int32(row*w.W+col), T(weight)
			used++
		}
	}
	return used
}

// weightLine gives two cells' weights as first - slope*fraction and second + slope*fraction.
type weightLine struct{ first, second, slope float64 }

// linearWeights is linear interpolation, differentiated order times.
func linearWeights(order int) weightLine {
	return [...]weightLine{{1, 0, 1}, {-1, 1, 0}, {}}[min(order, 2)]
}

func (l weightLine) at(fraction float64) (first, second float64) {
	return l.first - l.slope*fraction, l.second + l.slope*fraction
}

// neighbours gives the cell before a position on one axis, and the weights of that cell and the next.
func neighbours(position float64, length, order int, border bool) (cell int, first, second float64) {
	const outside = -2
	switch last := float64(length - 1); {
	case border && order == 0:
		position = min(max(position, 0), last)
	case border && (position <= 0 || position >= last), position < -1, position >= last+1:
		return outside, 0, 0
	}
	cell = int(math.Floor(position))
	first, second = linearWeights(order).at(position - float64(cell))
	return cell, first, second
}
