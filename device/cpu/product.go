package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/conv"
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/device/internal/sweep"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/internal/views"
	"github.com/eddy/eddy/ir"
)

// product runs a convolution or a matrix product, and tells done, which may be nil, of each block of the result.
type product func(c *call, done team.BlockFunc)

// productOf returns nil if there is no kernel for p, or for the windows of its tensors.
func productOf[T simd.Float](p ir.Primitive, s signature) product {
	switch p := p.(type) {
	case ir.Conv:
		return convolution[T](p, s)
	case ir.MatMul:
		return matrixProducts[T](p, s)
	}
	return nil
}

// kernel runs the product with no epilogue.
func (p product) kernel() kernel {
	if p == nil {
		return nil
	}
	return func(c *call) { p(c, nil) }
}

func convolution[T simd.Float](p ir.Conv, s signature) product {
	windows := s.windows(p)
	first, ok1 := convTensor(p, 0, s.in[0].Shape, windows.Operands[0])
	second, ok2 := convTensor(p, 1, s.in[1].Shape, windows.Operands[1])
	third, ok3 := convTensor(p, ir.Result, s.out.Shape, windows.Results[0])
	if !ok1 || !ok2 || !ok3 || p.Layout != ir.NHWC || p.Bias && !windows.Operands[2].IsDense(s.in[2].Shape) {
		return nil
	}
	run := conv.New[T](p, first, second, third, rounds[T](s))
	return func(c *call, done team.BlockFunc) {
		var bias []T
		if p.Bias {
			bias = operand[T](c, 2)
		}
		run(c.Team, result[T](c), operand[T](c, 0), operand[T](c, 1), bias, done)
	}
}

// convTensor describes a tensor to package conv, which takes dense ones, and images that are some channels of wider images.
func convTensor(p ir.Conv, position int, shape ir.Shape, w ir.Window) (_ conv.Tensor, ok bool) {
	if w.IsDense(shape) {
		return conv.Tensor{Shape: shape}, true
	}
	pixels, ok := views.Reshaped(w, shape, ir.Shape{shape[:3].Size(), shape[3]})
	if !ok || ir.IsFilter(p, position) || shape[3] > 1 && pixels.Strides[1] != 1 {
		return conv.Tensor{}, false
	}
	return conv.Tensor{Shape: shape, PixelStride: pixels.Strides[0]}, true
}

// withEpilogue runs the work on each block of the product, in place.
func withEpilogue[T simd.Float](p ir.Epilogue, s signature) kernel {
	windows, inner := s.windows(p), s
	inner.in = s.in[:p.Operands]
	inner.strided = &ir.Strided{Operands: windows.Operands[:p.Operands], Results: windows.Results}
	run := productOf[T](p.Product, inner)

	shape := s.out.Shape
	columns := shape[len(shape)-1]
	rows, evenRows := views.Reshaped(windows.Results[0], shape, ir.Shape{shape.Size() / columns, columns})
	schedule, err := sweep.Of(p.Work, append(windows.Results[:1:1], windows.Operands[p.Operands:]...), windows.Results, sweepOptions)
	if run == nil || !evenRows || err != nil || ir.IsFilter(p.Product, ir.Result) {
		return nil
	}
	only := schedule.Phases[0][0]
	only.SplitColumns(columns)
	for _, load := range only.Loads { // The work's operands are the result, and then those behind the product's.
		if load.Buffer.Index == 0 {
			load.Buffer.Kind = sweep.Result
		} else {
			load.Buffer.Index += p.Operands - 1
		}
	}
	work := newBlockProgram[T](schedule.Phases[0])
	if work == nil {
		return nil
	}
	pitch := max(rows.Strides[0], columns)
	return func(c *call) {
		buffers := loopBuffers[T]{call: c}
		run(c, func(scratch *team.Scratch, b team.Block) { work.runOnResult(scratch, &buffers, b, pitch, only.Rows()) })
	}
}

// runOnResult runs the program on a block of a product's result, whose rows lie pitch apart. It cuts the block where it leaves a plane.
func (p *blockProgram[T]) runOnResult(s *team.Scratch, buffers *loopBuffers[T], whole team.Block, pitch, planeRows int) {
	height, step := max(blockElements/whole.Cols, 1), max(whole.Stride/pitch, 1)
	slots := team.Take[T](s, p.slots*simd.Pitch(height*whole.Cols))
	var views [usualValues]simd.Matrix[T]
	for done := 0; done < whole.Rows; {
		row := whole.Offset/pitch + done*step
		b := block{plane: row / planeRows, row: row % planeRows, col: whole.Offset % pitch, cols: whole.Cols, skip: step - 1}
		b.rows = min(height, whole.Rows-done, intmath.CeilDiv(planeRows-b.row, step))
		p.run(s, buffers, slots, views[:], &b)
		done += b.rows
	}
}
