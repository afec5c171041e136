package converter

import (
	"slices"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// This file converts the ops of which package nodes composes others, and which read their arguments as sizes.

// mayBeEmpty reports whether the conversion holds for a length of 0 as for any other, so that such a length can stay free.
func (c *call) mayBeEmpty() bool {
	switch c.Op.(type) {
	case op.Narrow, op.Arange:
		return c.Args != nil
	}
	return false
}

// required holds the lengths that an [op.Require] compares to each other, so that if one is fixed the other is too.
func (c *call) required() []*length {
	want := c.sizesIn(2)
	for i, got := range c.sizesIn(1) {
		c.agree(got, want[i])
	}
	return c.x.lengths
}

func (c *call) narrow(o op.Narrow) *model.Value {
	axis, _ := op.Axis(o.Axis, len(c.out))
	start := c.narrowStart(c.x.lengths[axis])
	return c.x.value.Do("Slice", start.vector(), start.Plus(c.out[axis]).vector(), model.Ints(axis))
}

// narrowStart is where an [op.Narrow] starts on an axis of that length.
func (c *call) narrowStart(whole *length) *length {
	start := c.sizesIn(1)[0]
	if start.free || start.n < 0 { // A negative start counts from the end.
		isNegative := fixed(0).Minus(start).Max(fixed(0)).Min(fixed(1))
		start = start.Plus(isNegative.Times(whole))
	}
	return start
}

// padBy converts the adjoint of an [op.Narrow], whose margins may be free. It returns nil for any other op.
func (c *call) padBy() *model.Value {
	adjoint, _ := c.Op.(op.Adjoint)
	o, isNarrow := adjoint.Of.(op.Narrow)
	if !isNarrow || c.Args == nil {
		return nil
	}
	rank := len(c.out)
	axis, _ := op.Axis(o.Axis, rank)
	pads := allFixed(make(ir.Shape, 2*rank))
	pads[axis] = c.narrowStart(c.out[axis])
	pads[rank+axis] = c.out[axis].Minus(pads[axis]).Minus(c.x.lengths[axis])
	return c.x.value.Do("Pad", vector(pads...))
}

// arangeLength is free if any bound of an [op.Arange] is.
func (c *call) arangeLength() *length {
	var bounds []*length
	for i, arg := range c.Args {
		if arg.sizes != nil {
			bounds = append(bounds, c.sizesIn(i)[0])
		} else {
			bounds = append(bounds, dependent(0, arg.content))
		}
	}
	start, stop, step := bounds[0], bounds[1], bounds[2]
	isTraced := !slices.ContainsFunc(c.Args, func(arg *Tensor) bool { return arg.sizes == nil })
	if isTraced && start.is(0) && step.is(1) && stop.n >= 0 {
		return stop
	}
	return dependent(c.Result.Shape[0], bounds...)
}

// arange computes a range whose bounds are free.
func (c *call) arange() *model.Value {
	dtype := c.Result.DType
	if !dtype.IsFloat() {
		dtype = ir.Int64
	}
	bound := func(i int) *model.Value { return c.Args[i].value.Cast(dtype).Reshape() }
	return bound(0).Do("Range", bound(1), bound(2)).Cast(c.Result.DType)
}
