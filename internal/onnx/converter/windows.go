package converter

import (
	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

func isAdaptive(o op.Pool) bool { return o.Global || o.Adaptive || o.Source != op.FromAttributes }

// margins is a sliding pool's padding before and after one axis.
func margins(o op.Pool, side int, in *length) (before, after *length) {
	kernel, stride := o.Kernel[side], o.Stride[side]
	switch o.PadMode {
	case op.PadExplicit:
		return fixed(o.Padding[2*side]), fixed(o.Padding[2*side+1])
	case op.PadValid:
		return fixed(0), fixed(0)
	}
	total := fixed(kernel - 1)
	if stride > 1 {
		total = in.parts(stride).times(fixed(stride)).minus(in).shifted(kernel - stride).atLeast(0)
	}
	before = total.over(fixed(2))
	return before, total.minus(before)
}

// pooled is the result's length along one axis.
func (c *call) pooled(o op.Pool, side int, in *length) *length {
	stride := o.Stride[side]
	switch {
	case o.Source != op.FromAttributes && !o.Global:
		return c.sizeFrom(o.Source, o.Layout, side)
	case isAdaptive(o):
		return fixed(o.Layout.Images(c.Result.Shape).Size()[side])
	case o.PadMode == op.PadSame && stride == 1:
		return in
	case o.PadMode == op.PadSame:
		return in.parts(stride)
	}
	before, after := margins(o, side, in)
	room := in.shifted(before.n + after.n - o.Kernel[side]).atLeast(0)
	if o.CeilMode {
		return room.parts(stride).shifted(1).atMost(in.plus(before).parts(stride))
	}
	return room.over(fixed(stride)).shifted(1)
}

// windows is a pool's windows along one axis, as int64 columns with a row for each.
type windows struct {
	lo, hi, padded *model.Value // padded is the length with the padding
	cells          *model.Value // from lo on, as many as the widest has
}

// windows has the model work them out.
func (c *call) windows(o op.Pool, side int) (w windows) {
	in, out := c.x.lengths[2+side], c.out[2+side]
	outputs, widest := out.count().Unsqueeze(1), fixed(o.Kernel[side])
	if isAdaptive(o) {
		start := outputs.Do("Mul", in.vector())
		w.lo, w.hi = start.Do("Div", out.vector()), start.Do("Add", in.plus(out).shifted(-1).vector()).Do("Div", out.vector())
		w.padded, widest = w.hi.Do("Sub", w.lo), in.over(out).shifted(2)
	} else {
		before, after := margins(o, side, in)
		start := outputs.Do("Mul", model.Ints(o.Stride[side])).Do("Sub", before.vector())
		end := start.Do("Add", widest.vector())
		w.lo, w.hi = start.Do("Max", model.Ints(0)), end.Do("Min", in.vector())
		w.padded = end.Do("Min", in.plus(after).vector()).Do("Sub", start)
	}
	w.cells = w.lo.Do("Add", widest.atMost(in).count())
	return w
}

func (c *call) means(o op.Pool, side int) taps {
	w := c.windows(o, side)
	if !o.CountPadding {
		w.padded = w.hi.Do("Sub", w.lo)
	}
	index := w.hi.Do("Greater", w.cells).Do("Where", w.cells, c.x.lengths[2+side].vector())
	return taps{index, c.x.scalar(1).Do("Div", w.padded.Cast(c.x.DType)), true}
}

// candidates lists each window's first cell in a column, and all its cells in a matrix, whose short rows repeat their last.
func (c *call) candidates(spans ir.Spans, side int) (first, cells *model.Value) {
	if c.isFree(side) {
		w := c.windows(c.Op.(op.Pool), side)
		return w.lo, w.cells.Do("Min", w.hi.Do("Sub", model.Ints(1)))
	}
	var widest int32
	for _, span := range spans {
		widest = max(widest, span.Hi-span.Lo)
	}
	if !c.tabulates(len(spans) * int(widest)) {
		return nil, nil
	}
	var firsts, all []int
	for _, span := range spans {
		firsts = append(firsts, int(span.Lo))
		for i := range widest {
			all = append(all, int(min(span.Lo+i, span.Hi-1)))
		}
	}
	return model.Ints(firsts...).Reshape(len(spans), 1), model.Ints(all...).Reshape(len(spans), int(widest))
}
