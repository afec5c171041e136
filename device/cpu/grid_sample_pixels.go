package cpu

import (
	"math"
	"unsafe"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// pixelSampler samples images of few channels bilinearly, a pixel at a time. It uses taps only at the edges,
// and where a value is not finite, since taps leave out the neighbours that have no weight.
type pixelSampler[T simd.Float] struct{ *sampler[T] }

// square is a sample that lies among four pixels of the image.
type square[T simd.Float] struct {
	x            int32 // the output's pixel in its line
	corner       int32 // the image's pixel at the upper left
	across, down T     // the position's distance from that
}

// sortedLine is the samples of one line, by the work that they need. Those that read no pixel are left out.
type sortedLine[T simd.Float] struct {
	gridLine[T]
	squares []square[T]
	slopes  []T     // for the last squares, which the padding has moved: the derivatives of that move by u and by v
	edges   []int32 // the pixels that need taps
}

func (g pixelSampler[T]) takeLine(s *team.Scratch) *sortedLine[T] {
	room := team.Take[byte](s, g.out.W*int(unsafe.Sizeof(square[T]{})))
	squares := unsafe.Slice((*square[T])(unsafe.Pointer(&room[0])), g.out.W)
	return &sortedLine[T]{squares: squares, slopes: team.Take[T](s, 2*g.out.W), edges: team.Take[int32](s, g.out.W)}
}

// sort fills a line.
func (g pixelSampler[T]) sort(l *sortedLine[T], grid []T, line int) {
	l.gridLine = g.gridLine(grid, line)
	squares, others := l.squares[:g.out.W], l.edges[:g.out.W]
	inside := l.findInterior(squares, others, int32(g.in.W))
	l.squares = squares[:inside]
	l.slopes = l.slopes[:0]
	if g.Padding == ir.OutsideZeros {
		l.keepEdges(others[:len(squares)-inside])
	} else {
		g.pad(l, others[:len(squares)-inside])
	}
}

// findInterior lists and counts the samples that lie strictly inside the image, and lists the other pixels.
// It has no branch, since a grid may leave the image at any pixel.
func (l *gridLine[T]) findInterior(squares []square[T], others []int32, width int32) (count int) {
	// The bits of positive floats are in order, so 0 < u < limit takes one comparison of unsigned integers.
	right, bottom := max(math.Float64bits(l.right), 1)-1, max(math.Float64bits(l.bottom), 1)-1
	coordinates, offsetU := l.coordinates, l.offsetU
	for x := int32(0); len(coordinates) >= 2; x++ {
		u, v := l.scaleU*float64(coordinates[0])+offsetU, l.scaleV*float64(coordinates[1])+l.offsetV
		left, top := int32(u), int32(v)
		squares[count] = square[T]{x, top*width + left, T(u - float64(left)), T(v - float64(top))}
		others[int(x)-count] = x
		count += oneIf(math.Float64bits(u)-1 < right) & oneIf(math.Float64bits(v)-1 < bottom)
		coordinates = coordinates[2:]
		offsetU += l.step
	}
	return count
}

// keepEdges keeps the pixels whose samples touch an image that has zeros around it, or are NaN.
func (l *sortedLine[T]) keepEdges(pixels []int32) {
	kept := 0
	for _, x := range pixels {
		u, v := l.position(int(x))
		pixels[kept] = x
		isFar := oneIf(u < -1) | oneIf(u > l.right+1) | oneIf(v < -1) | oneIf(v > l.bottom+1)
		kept += (1 - isFar) | oneIf(isNaN(u+v))
	}
	l.edges = pixels[:kept]
}

// pad moves the samples of some pixels into the image, which makes squares of them. Those that it cannot move need taps.
func (g pixelSampler[T]) pad(l *sortedLine[T], pixels []int32) {
	l.edges = pixels[:0]
	for _, x := range pixels {
		u, v := l.position(int(x))
		if min(g.in.W, g.in.H) < 2 || !simd.IsFinite(u+v) {
			l.edges = append(l.edges, x)
			continue
		}
		u, slopeU := g.across.pad(u)
		v, slopeV := g.down.pad(v)
		left, top := min(int(u), g.in.W-2), min(int(v), g.in.H-2)
		l.squares = append(l.squares, square[T]{x, int32(top*g.in.W + left), T(u - float64(left)), T(v - float64(top))})
		l.slopes = append(l.slopes, T(slopeU), T(slopeV))
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// useTapsOnly moves all the squares to the edges.
func (l *sortedLine[T]) useTapsOnly() {
	for _, s := range l.squares {
		l.edges = append(l.edges, s.x)
	}
	l.squares = l.squares[:0]
}

// eachTap gives where each pixel that a position reads starts, and its weight. It reports whether there is any.
func (g pixelSampler[T]) eachTap(u, v float64, order [2]int, f func(at int, weight T)) bool {
	var index [4 + spareTaps]int32
	var weights [4 + spareTaps]T
	count := g.fillOne(index[:], weights[:], u, v, order)
	for i := range count {
		f(int(index[i])*g.in.C, weights[i])
	}
	return count > 0
}

func (g pixelSampler[T]) sample(c *call) {
	n := g.in.C
	c.Range(g.out.N*g.out.H, g.out.W*(n+8), func(s *team.Scratch, lo, hi int) {
		l := g.takeLine(s)
		for line := lo; line < hi; line++ {
			dst, image := g.line(result[T](c), line).Data[:g.out.W*n], g.image(operand[T](c, 0), line).Data
			g.sort(l, operand[T](c, 1), line)
			clear(dst)
			g.loops.interpolate(dst, image, l.squares, g.in.W)
			if !simd.AllFinite(s, simd.Rows(dst, 0), 1, len(dst)) {
				l.useTapsOnly()
				clear(dst)
			}
			for _, x := range l.edges {
				u, v := l.position(int(x))
				g.eachTap(u, v, g.Order, func(at int, weight T) { simd.AddScaled(dst[int(x)*n:][:n], image[at:], weight) })
			}
		}
	})
}

// imageGradient gives each task one image, so that no two add to one element.
func (g pixelSampler[T]) imageGradient(c *call) {
	n := g.in.C
	c.For(g.out.N, func(s *team.Scratch, i int) {
		image, l := g.image(result[T](c), i*g.out.H), g.takeLine(s)
		g.sumLines(s, image, i, n, func(line int) {
			seed := g.line(operand[T](c, 0), line)
			g.sort(l, operand[T](c, 1), line)
			if !simd.AllFinite(s, seed, 1, g.out.W*n) {
				l.useTapsOnly()
			}
			g.loops.spread(image.Data, seed.Data, l.squares, g.in.W)
			for _, x := range l.edges {
				u, v := l.position(int(x))
				g.eachTap(u, v, g.Order, func(at int, weight T) { simd.AddScaled(image.Data[at:][:n], seed.Data[int(x)*n:], weight) })
			}
		})
	})
}

func (g pixelSampler[T]) gridGradient(c *call) {
	n := g.in.C
	c.Range(g.out.N*g.out.H, g.out.W*(n+8), func(s *team.Scratch, lo, hi int) {
		l := g.takeLine(s)
		for line := lo; line < hi; line++ {
			gradient := result[T](c)[2*line*g.out.W:][:2*g.out.W]
			image, seed := g.image(operand[T](c, 0), line).Data, g.line(operand[T](c, 2), line).Data
			g.sort(l, operand[T](c, 1), line)
			clear(gradient)
			g.loops.slopes(gradient, image, seed, l.squares, g.in.W, T(g.across.Scale), T(g.down.Scale))
			for i, moved := range l.squares[len(l.squares)-len(l.slopes)/2:] {
				gradient[2*moved.x] *= l.slopes[2*i]
				gradient[2*moved.x+1] *= l.slopes[2*i+1]
			}
			if !simd.AllFinite(s, simd.Rows(gradient, 0), 1, len(gradient)) {
				l.useTapsOnly()
			}
			for _, x := range l.edges {
				u, v := l.position(int(x))
				gradient[2*x] = g.slopeByTaps(image, seed[int(x)*n:][:n], u, v, [2]int{1, 0})
				gradient[2*x+1] = g.slopeByTaps(image, seed[int(x)*n:][:n], u, v, [2]int{0, 1})
			}
		}
	})
}

func (g pixelSampler[T]) slopeByTaps(image, seed []T, u, v float64, order [2]int) (sum T) {
	var slopes [fewChannels]T
	if !g.eachTap(u, v, order, func(at int, weight T) { simd.AddScaled(slopes[:g.in.C], image[at:], weight) }) {
		return 0 // The sample is constant here, whatever gradient arrives.
	}
	for i, weight := range seed {
		sum += weight * slopes[i]
	}
	return sum
}

// isNaN is [math.IsNaN] without a conversion to float64. It is false for integers.
func isNaN[T ir.Number](x T) bool { return x != x }
