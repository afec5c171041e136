package spec

import "math"

// window is the part of an image that gives one output of a pool. The index of a pixel is row*width + column.
type window struct {
	Machine
	image, pixelStride Scalar
	cols               Scalar // It points to the first column and the end, as two int32s.
	first, width, rows Scalar // first is the index at which the window's first row starts.
}

// maxPool emits the kernel for a row of maxima.
func maxPool(m Machine) string {
	return poolKernel(m, "maxPool", func(w window, s Span, best Register) Register {
		w.eachPixel(func(index Scalar) { s.Do(Maximum, best, best, w.load(s, index)) })
		return best
	})
}

// argMaxPool emits the kernel for the indices of a row of maxima.
func argMaxPool(m Machine) string {
	return poolKernel(m, "argMaxPool", func(w window, s Span, best Register) Register {
		winner := s.Register()
		m.Scope(func() {
			corner := m.LoadInt32(at(w.cols))
			m.Advance(corner, w.first)
			s.Do(Copy, winner, m.BroadcastInt(corner), nil)
		})
		w.eachPixel(func(index Scalar) {
			candidate := m.BroadcastInt(index)
			s.ArgMax(best, winner, w.load(s, index), candidate)
		})
		return winner
	})
}

// poolKernel stores what reduce returns for each span of each window's channels. best starts as -Inf.
func poolKernel(m Machine, name string, reduce func(w window, s Span, best Register) Register) string {
	const parameters = "dst, src *float32, spans *int32, outputs, n, pixel, first, width, rows int"
	return m.Function(name, parameters, func() {
		dst := parameter(m, "dst")
		w := window{
			Machine: m, pixelStride: m.Argument("pixel"), cols: parameter(m, "spans"),
			first: m.Argument("first"), width: m.Argument("width"), rows: m.Argument("rows"),
		}
		m.Repeat(parameter(m, "outputs"), func() {
			out := m.Variable(dst)
			w.image = parameter(m, "src")
			m.Columns(unroll, []Scalar{out, w.image}, func(s Span) {
				best := s.Register()
				s.Do(Copy, best, Constant(math.Inf(-1)), nil)
				s.Store(reduce(w, s, best), at(out))
			})
			m.Advance(w.cols, 8)
			m.Advance(dst, w.pixelStride)
		})
	})
}

// eachPixel runs body with the index of each pixel of the window, in a variable that body may change.
func (w window) eachPixel(body func(index Scalar)) {
	row := w.Variable(w.first)
	w.Repeat(w.Variable(w.rows), func() {
		w.Between(w.cols, func(col Scalar) { body(w.Sum(row, col)) })
		w.Advance(row, w.width)
	})
}

// load reads a span of a pixel's channels, and overwrites index.
func (w window) load(s Span, index Scalar) Register {
	return s.Load(at(w.Row(w.image, index, w.pixelStride)))
}
