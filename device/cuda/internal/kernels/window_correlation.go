package kernels

import "github.com/eddy/eddy/ir"

// WindowCorrelation is the parameter of [ir.WindowCorrelation]. Dots has, for each pixel of a, a dot product
// or its gradient for each whole pixel of b that the window touches, row by row.
type WindowCorrelation struct {
	A, B, Centres, Cost, Dots Ref
	Pixels, Channels          int     // of a
	Width, Height             int     // of b
	Plane                     Divisor // the pixels in one image of a
	Side, Cells               Divisor // of a window along one axis: its samples, and the pixels that they touch
	Threads                   Divisor // that share the channels
	Scale                     float64
	Order                     [2]int32
	XMajor                    bool
	Sums                      Sums
}

func (b *builder) windowCorrelation(w ir.WindowCorrelation) {
	shapeA, shapeB, _ := w.Shapes(b.Operands, b.Result)
	own, other := w.Layout.Images(shapeA), w.Layout.Images(shapeB)
	pixels, side, lanes := own.N*own.H*own.W, w.Side(), lanesFor(own.C)
	dots := pixels * (side + 1) * (side + 1)
	p := WindowCorrelation{
		Centres: operand(2), Dots: b.scratch(dots * b.dtype().Size()), Pixels: pixels, Channels: own.C, Width: other.W, Height: other.H,
		Plane: by(own.H * own.W), Side: by(side), Cells: by(side + 1),
		Scale: w.Scale, Order: [2]int32{int32(w.Order[0]), int32(w.Order[1])}, XMajor: w.XMajor,
	}
	run := func(kernel string, items, perItem int) {
		p.Threads = by(perItem)
		launch(b, "window_correlation", kernel, threads(items*perItem), p)
	}
	if w.Find == ir.CorrelationCost {
		p.A, p.B, p.Cost = operand(0), operand(1), result
		run(forLanes("window_dots", lanes, b.dtype()), dots, min(1<<log2(own.C/lanes), 8))
		run(named("window_interpolate", b.dtype()), pixels*side*side, 1)
		return
	}
	p.Cost = operand(0)
	run(named("window_spread", b.dtype()), dots, 1)
	if w.Find == ir.CorrelationA {
		p.A, p.B = result, operand(1)
		run(forLanes("window_a", lanes, b.dtype()), pixels, own.C/lanes)
		return
	}
	b.scatter(own.H*own.W, func(sums Sums) {
		p.A, p.Sums = operand(1), sums
		run(named("window_b", b.dtype()), pixels, own.C)
	})
}
