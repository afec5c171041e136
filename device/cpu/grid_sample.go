package cpu

import (
	"math"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// sampler turns each line of a grid into a table of taps, and applies that across the channels.
// Its lines are those of the output, counted through all the images.
type sampler[T simd.Float] struct {
	ir.GridSample
	in, out      ir.Images
	across, down sampleAxis
	loops        pixelLoops[T] // nil for many channels
}

func gridSample[T simd.Float](p ir.GridSample, s signature) kernel {
	image, output := p.Shapes(s.in, s.out)
	g := &sampler[T]{GridSample: p, in: ir.NHWC.Images(image), out: ir.NHWC.Images(output)}
	g.across = sampleAxis{p.Axis(g.in.W), p.Mode, p.Padding}
	g.down = sampleAxis{p.Axis(g.in.H), p.Mode, p.Padding}
	g.loops = loopsFor[T](g.in.C)
	if p.Mode == ir.SampleNearest && p.Order == [2]int{} && p.Find != ir.SampleGrid {
		nearest := nearestSampler[T]{g}
		return [...]kernel{ir.SampleOutput: nearest.sample, ir.SampleImage: nearest.imageGradient}[p.Find]
	}
	if g.loops != nil && p.Mode == ir.SampleBilinear && p.Order == [2]int{} {
		few := pixelSampler[T]{g}
		return [...]kernel{ir.SampleOutput: few.sample, ir.SampleImage: few.imageGradient, ir.SampleGrid: few.gridGradient}[p.Find]
	}
	return [...]kernel{ir.SampleOutput: g.sample, ir.SampleImage: g.imageGradient, ir.SampleGrid: g.gridGradient}[p.Find]
}

// image views the image that a line samples, with a row for each pixel.
func (g *sampler[T]) image(data []T, line int) simd.Matrix[T] {
	size := g.in.H * g.in.W * g.in.C
	return simd.Rows(data[line/g.out.H*size:][:size], g.in.C)
}

// line views a line of the output, with a row for each pixel.
func (g *sampler[T]) line(data []T, line int) simd.Matrix[T] {
	return simd.Rows(data[line*g.out.W*g.out.C:], g.out.C)
}

// gridLine is one line of the grid.
type gridLine[T simd.Float] struct {
	coordinates []T
	// The position of pixel x is (scaleU*coordinate + offsetU + step*x, scaleV*coordinate + offsetV).
	scaleU, offsetU, step, scaleV, offsetV float64
	right, bottom                          float64 // the position of the image's last pixel
}

func (g *sampler[T]) gridLine(grid []T, line int) gridLine[T] {
	return gridLine[T]{
		coordinates: grid[2*line*g.out.W:][:2*g.out.W],
		scaleU:      g.across.Scale, offsetU: g.across.Offset, step: g.across.Step,
		scaleV: g.down.Scale, offsetV: g.down.Offset + g.down.Step*float64(line%g.out.H),
		right: float64(g.in.W - 1), bottom: float64(g.in.H - 1),
	}
}

// position is where in the image a pixel of the line is sampled.
func (l *gridLine[T]) position(x int) (u, v float64) {
	return l.scaleU*float64(l.coordinates[2*x]) + (l.offsetU + l.step*float64(x)), l.scaleV*float64(l.coordinates[2*x+1]) + l.offsetV
}

func (g *sampler[T]) sample(c *call) {
	c.Range(g.out.N*g.out.H, g.out.W*(g.out.C+32), func(s *team.Scratch, lo, hi int) {
		taps := g.takeTaps(s)
		for line := lo; line < hi; line++ {
			g.fill(taps, operand[T](c, 1), line, g.Order)
			taps.Gather(g.line(result[T](c), line), g.image(operand[T](c, 0), line), g.in.C)
		}
	})
}

func (g *sampler[T]) imageGradient(c *call) {
	eachChannelRange(c, g.in, func(s *team.Scratch, n, first, count int) {
		image, taps := g.image(result[T](c), n*g.out.H).At(0, first), g.takeTaps(s)
		g.sumLines(s, image, n, count, func(line int) {
			g.fill(taps, operand[T](c, 1), line, g.Order)
			taps.Scatter(image, g.line(operand[T](c, 0), line).At(0, first), count)
		})
	})
}

// sumLines clears some channels of the gradient of image n, and has add put each line of the output into them.
// With the border as padding a whole image may land on one corner, so the corners' sums are kept in float64 between lines.
func (g *sampler[T]) sumLines(s *team.Scratch, image simd.Matrix[T], n, channels int, add func(line int)) {
	pixels := g.in.H * g.in.W
	corners, sums := [4]int{0, g.in.W - 1, pixels - g.in.W, pixels - 1}, team.Take[float64](s, 4*channels)
	simd.Clear(image, pixels, channels)
	clear(sums)
	for line := n * g.out.H; line < (n+1)*g.out.H; line++ {
		add(line)
		for i, corner := range corners {
			partial := image.At(corner, 0).Data[:channels]
			for channel, value := range partial {
				sums[i*channels+channel] += float64(value)
			}
			clear(partial)
		}
	}
	for i, corner := range corners {
		for channel, sum := range sums[i*channels:][:channels] {
			image.Data[corner*image.Row+channel] += T(sum)
		}
	}
}

// eachChannelRange gives each task some channels of one image, so that no two tasks add to one element.
func eachChannelRange(c *call, im ir.Images, body func(s *team.Scratch, image, first, count int)) {
	const cacheLine = 16 // elements
	width := intmath.CeilDiv(intmath.CeilDiv(im.C, intmath.CeilDiv(c.Size(), im.N)), cacheLine) * cacheLine
	ranges := intmath.CeilDiv(im.C, width)
	c.For(im.N*ranges, func(s *team.Scratch, task int) {
		first := task % ranges * width
		body(s, task/ranges, first, min(width, im.C-first))
	})
}

func (g *sampler[T]) gridGradient(c *call) {
	width, channels := g.out.W, g.out.C
	c.Range(g.out.N*g.out.H, 2*width*(channels+32), func(s *team.Scratch, lo, hi int) {
		taps, slopes := g.takeTaps(s), simd.Rows(team.Take[T](s, width*channels), channels)
		for line := lo; line < hi; line++ {
			for component := range 2 {
				order := g.Order
				order[component]++
				g.fill(taps, operand[T](c, 1), line, order)
				taps.Gather(slopes, g.image(operand[T](c, 0), line), channels)
				gradient := simd.Rows(result[T](c)[2*line*width+component:], 2)
				simd.Fold(simd.MulAdd, gradient, slopes, g.line(operand[T](c, 2), line), width, channels)
				for x := range width {
					if taps.Start[x] == taps.Start[x+1] { // The sample is constant here, whatever gradient arrives.
						gradient.Data[2*x] = 0
					}
				}
			}
		}
	})
}

// spareTaps is how far past the end of a table [sampler.fillOne] may write.
const spareTaps = 3

func (g *sampler[T]) takeTaps(s *team.Scratch) simd.Taps[T] {
	most := g.Taps()*g.Taps()*g.out.W + spareTaps
	return simd.Taps[T]{Inputs: g.in.H * g.in.W, Start: team.Take[int32](s, g.out.W+1), Index: team.Take[int32](s, most), Weight: team.Take[T](s, most)}
}

// fill makes the table for one line, leaving out the taps that fall outside the image.
func (g *sampler[T]) fill(taps simd.Taps[T], grid []T, line int, order [2]int) {
	positions, width, used := g.gridLine(grid, line), int32(g.in.W), 0
	across, down := linearWeights[T](order[0], g.across.Scale), linearWeights[T](order[1], g.down.Scale)
	// The short way needs four pixels that all have a weight. Without these counts, no position takes it.
	var cols, rows uint32
	if g.Mode == ir.SampleBilinear && max(order[0], order[1]) < 2 {
		cols, rows = uint32(g.in.W-1), uint32(g.in.H-1)
	}
	starts := taps.Start[1:]
	taps.Start[0] = 0
	for x := range starts {
		u, v := positions.position(x)
		left, top := int32(u), int32(v)
		fractionU, fractionV := T(u-float64(left)), T(v-float64(top))
		if uint32(left) < cols && uint32(top) < rows && fractionU > 0 && fractionV > 0 {
			before, after := across.at(fractionU)
			above, below := down.at(fractionV)
			at, index, weight := top*width+left, (*[4]int32)(taps.Index[used:used+4]), (*[4]T)(taps.Weight[used:used+4])
			index[0], index[1], index[2], index[3] = at, at+1, at+width, at+width+1
			weight[0], weight[1], weight[2], weight[3] = above*before, above*after, below*before, below*after
			used += 4
		} else {
			used += g.fillOne(taps.Index[used:], taps.Weight[used:], u, v, order)
		}
		starts[x] = int32(used)
	}
}

// fillOne writes the taps of any position, and counts them. It needs room for [spareTaps] more.
func (g *sampler[T]) fillOne(index []int32, weights []T, u, v float64, order [2]int) (used int) {
	if g.across.isUndefined(u) || g.down.isUndefined(v) {
		index[0] = 0
		weights[0] = T(math.NaN())
		return 1
	}
	var cols, rows axisTaps
	g.across.fill(&cols, u, order[0])
	g.down.fill(&rows, v, order[1])
	for i, row := range rows.cells[:rows.count] {
		// All four entries are written, which is faster than a loop. The next row overwrites those that are not in use.
		first, weight := row*int32(g.in.W), rows.weights[i]
		at, of := (*[4]int32)(index[used:]), (*[4]T)(weights[used:])
		at[0], at[1], at[2], at[3] = first+cols.cells[0], first+cols.cells[1], first+cols.cells[2], first+cols.cells[3]
		of[0], of[1], of[2], of[3] = T(weight*cols.weights[0]), T(weight*cols.weights[1]), T(weight*cols.weights[2]), T(weight*cols.weights[3])
		used += cols.count
	}
	return used
}
