package converter

import (
	"github.com/eddy/eddy/internal/geometry"
	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// pooled is the result's length along the height (side 0) or the width.
func (c *call) pooled(o op.Pool, side int, in *length) *length {
	switch {
	case o.Source != op.FromAttributes && !o.Global:
		return c.sizeFrom(o.Source, o.Layout, side)
	case o.IsAdaptive():
		return fixed(o.Layout.Images(c.Result.Shape).Size()[side])
	}
	return o.Sliding(side).Outputs(in)
}

// windows has the model compute a pool's windows along a free axis. Each of their bounds is a column with a row for each
// output. cells is a matrix with the same rows, which counts from each window's start for at least the widest one's length.
func (c *call) windows(o op.Pool, side int) (w geometry.Window[*length], cells *model.Value) {
	in, out := c.x.lengths[2+side], c.out[2+side]
	outputs := &length{free: true, value: out.indices().Unsqueeze(1)} // ONNX broadcasts, so this stands for all outputs at once.
	widest := fixed(o.Kernel[side])
	if o.IsAdaptive() {
		w = geometry.Bin(outputs, in, out)
		widest = in.Over(out).shifted(2)
	} else {
		w = o.Sliding(side).Window(outputs, in)
	}
	return w, w.Start.value.Do("Add", widest.Min(in).indices())
}

// means is the taps of an average pool along a free axis.
func (c *call) means(o op.Pool, side int) taps {
	w, cells := c.windows(o, side)
	divisor := w.Padded
	if !o.CountPadding {
		divisor = w.End.Minus(w.Start)
	}
	index := w.End.value.Do("Greater", cells).Do("Where", cells, c.x.lengths[2+side].vector())
	return taps{index, c.x.scalar(1).Do("Div", divisor.as(c.x.DType)), true}
}

// candidates lists each window's first cell in a column, and all its cells in a matrix, whose short rows repeat their last.
func (c *call) candidates(spans ir.Spans, side int) (first, cells *model.Value) {
	if c.isFree(side) {
		w, cells := c.windows(c.Op.(op.Pool), side)
		return w.Start.value, cells.Do("Min", w.End.shifted(-1).value)
	}
	var widest int32
	for _, span := range spans {
		widest = max(widest, span.Hi-span.Lo)
	}
	if !c.fitsTable(len(spans) * int(widest)) {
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
