package kernels

import (
	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/ir"
)

// LibraryCall is where a library's convolution stands in a plan, and the memory that it works on.
type LibraryCall struct {
	Before    int    // launches
	Tensors   [3]Ref // by [Input], [Weight] and [Output], all channels-last
	Workspace Ref
}

// AroundLibrary plans what a library's convolution leaves undone: moving the weight's channels, and the epilogue.
func AroundLibrary(r device.Request, workspace int) (Plan, LibraryCall) {
	b, c := &builder{Request: r}, r.Primitive.(ir.Conv)
	weight := r.Result.Shaped(ConvShapes(r)[Weight])
	call := LibraryCall{Tensors: byTensor(c, result, operand(0), operand(1))}
	call.Tensors[Weight], call.Workspace = b.scratch(weight.Bytes()), b.scratch(workspace)
	if c.Find == ir.ConvWeight {
		b.transpose(result, call.Tensors[Weight], weight.Shaped(ir.Permute(weight.Shape, ir.ToNHWC.Order)), ir.ToNCHW)
		return b.Plan, call
	}
	b.transpose(call.Tensors[Weight], operand(1), weight, ir.ToNHWC)
	call.Before = len(b.Launches)
	if e := epilogueOf(c); e != (Epilogue{}) {
		b.finish(dense(result, r.Result.Shape), 1, 0, e)
	}
	return b.Plan, call
}
