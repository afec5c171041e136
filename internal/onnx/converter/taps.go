package converter

import (
	"slices"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// taps is [ir.Taps] as two matrices, with a row for each output. Without weights, index is a vector of what each copies.
type taps struct {
	index, weight *model.Value
	ragged        bool // short rows are filled with the index just past the input, which reads 0
}

// resample uses ONNX's own operator where that is the same map, and else gathers the taps, an axis at a time.
func (c *call) resample(p ir.Resample) *model.Value {
	if y := c.nativeResample(p); y != nil {
		return y
	}
	y := c.x.value
	for side, table := range p.Axes {
		if c.isFree(side) {
			y = c.computedTaps(side).apply(y, 2+side)
		} else if !isIdentity(table) {
			y = c.constantTaps(table).apply(y, 2+side)
		}
	}
	return y
}

// isFree reports whether the height (side 0) or the width is free, in the image or in the result.
func (c *call) isFree(side int) bool {
	o, resizes := c.Op.(op.Interpolate)
	return anyFree(c.x.lengths[2+side], c.out[2+side]) || resizes && c.isScaled(o) && o.Source == op.FromScale && c.Args[1].content.free
}

func (c *call) nativeResample(p ir.Resample) *model.Value {
	switch o := c.Op.(type) {
	case op.PadEdges:
		mode, m := "edge", o.Margins
		if o.Reflect {
			mode = "reflect"
		}
		return c.x.value.Do("Pad", model.Ints(0, 0, m[0], m[2], 0, 0, m[1], m[3])).With("mode", mode)
	case op.Pool:
		return c.nativePool(o)
	case op.Interpolate:
		if o.Method == op.Area {
			return c.nativePool(area)
		}
		return c.resize(o, p)
	}
	return nil
}

// area is the pool that interpolation by area is.
var area = op.Pool{Kind: op.AveragePool, Adaptive: true}

// computedTaps has the model work out the taps along a free axis.
func (c *call) computedTaps(side int) taps {
	switch o := c.Op.(type) {
	case op.Pool:
		return c.means(o, side)
	case op.Interpolate:
		if o.Method != op.Area {
			return c.filter(o, side)
		}
	}
	return c.means(area, side)
}

// copies reports whether each output is one input, unchanged.
func copies(t ir.Taps) bool {
	for o, start := range t.Start {
		if int(start) != o {
			return false
		}
	}
	return !slices.ContainsFunc(t.Weight, func(w float64) bool { return w != 1 })
}

func isIdentity(t ir.Taps) bool {
	return copies(t) && slices.EqualFunc(t.Index, upTo(t.Inputs), func(a int32, b int) bool { return int(a) == b })
}

func (c *call) constantTaps(t ir.Taps) taps {
	width := 1
	for o := range t.Outputs() {
		width = max(width, int(t.Start[o+1]-t.Start[o]))
	}
	if !c.fitsTable(t.Outputs() * width) {
		return taps{}
	}
	index, weight := slices.Repeat([]int{t.Inputs}, t.Outputs()*width), make([]float64, t.Outputs()*width)
	for o := range t.Outputs() {
		for i := range int(t.Start[o+1] - t.Start[o]) {
			tap := int(t.Start[o]) + i
			index[o*width+i] = int(t.Index[tap])
			weight[o*width+i] = t.Weight[tap]
		}
	}
	if copies(t) {
		return taps{index: model.Ints(index...)}
	}
	shape := ir.Shape{t.Outputs(), width}
	return taps{model.Ints(index...).Reshape(shape...), model.Constant(ir.TensorOf(c.x.Shaped(shape), weight...)), len(t.Index) < len(index)}
}

// apply gathers each output's taps. A product with the whole matrix would be simpler, but would spread a NaN along the axis.
func (t taps) apply(x *model.Value, axis int) *model.Value {
	if t.ragged {
		x = padded(x, 4, axis, 0, 1)
	}
	y, weight := x.Gather(axis, t.index), t.weight
	if weight == nil {
		return y
	}
	if axis == 2 {
		weight = weight.Unsqueeze(2)
	}
	return y.Do("Mul", weight).Do("ReduceSum", model.Ints(axis+1)).With("keepdims", 0)
}
