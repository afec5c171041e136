package converter

import (
	"math"
	"slices"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// maxPool finds the winner of each row of a window, and then of those, which is the first in row order.
func (c *call) maxPool(p ir.MaxPool) *model.Value {
	if o, ok := c.Op.(op.Pool); ok && !p.Index {
		if y := c.nativePool(o); y != nil {
			return y
		}
	}
	first, cells := c.candidates(p.Axes[1], 1)
	columns := c.argMax(c.x.value.Gather(3, cells), 4).Do("Add", first).Do("Squeeze", model.Ints(4))
	winners := gatherElements(c.x.value, 3, columns)
	first, cells = c.candidates(p.Axes[0], 0)
	rows := c.argMax(winners.Gather(2, cells), 3).Do("Squeeze", model.Ints(3)).Do("Add", first)
	if p.Index {
		return rows.Do("Mul", c.x.lengths[3].vector()).Do("Add", gatherElements(columns, 2, rows)).Cast(ir.Int32)
	}
	return gatherElements(winners, 2, rows)
}

// pooling applies one of ONNX's pools: kind is "Max" or "Average".
type pooling func(kind string, x *model.Value) *model.Value

// nativePool returns nil unless one of ONNX's pools has the same windows and divisors.
func (c *call) nativePool(o op.Pool) *model.Value {
	pool := c.sliding(o)
	if o.IsAdaptive() {
		pool = c.adaptive()
	}
	if pool == nil {
		return nil
	}
	x, kind := apartFromPad(c.x.value), "Max"
	if o.Kind == op.AveragePool {
		kind = "Average"
	}
	y := pool(kind, x)
	if c.x.int8 != nil { // Compilers pool in int8 only what comes straight from DequantizeLinear.
		y = pool(kind, c.x.int8)
	} else if c.Finite || o.Kind == op.AveragePool {
		return y
	}
	// Runtimes lose a NaN, and raise -Inf to the least finite number. A second pool
	// finds both, on flags that are 0 for -Inf, 2 for NaN and 1 for all else.
	number := c.x.scalar
	flags := pool("Max", isNumber(x).Do("Where", x.Do("Greater", number(math.Inf(-1))).Cast(c.x.DType), number(2)))
	y = flags.Do("Greater", number(0.5)).Do("Where", y, number(math.Inf(-1)))
	return flags.Do("Greater", number(1.5)).Do("Where", number(math.NaN()), y)
}

// apartFromPad keeps a runtime from taking a Pad's zeros for a pool's padding, which counts otherwise.
// It looks through the operators that an optimiser may find to do nothing.
func apartFromPad(x *model.Value) *model.Value {
	source := x
	for slices.Contains([]string{"Add", "Cast", "Div", "Expand", "Mul", "Reshape", "Slice", "Sub", "Transpose"}, source.Op) {
		inputs := source.Inputs
		source = inputs[0]
		if source.Op == "" { // The first input is a constant, as in 1 * x.
			source = inputs[len(inputs)-1]
		}
	}
	if source.Op == "Pad" {
		return x.Do("Max", x)
	}
	return x
}

// adaptive returns ONNX's pool for adaptive bins that are all of one size, and otherwise nil.
func (c *call) adaptive() pooling {
	if c.out[2].is(1) && c.out[3].is(1) {
		return func(kind string, x *model.Value) *model.Value {
			if c.Table.GlobalAsReduce {
				return x.Do(map[string]string{"Max": "ReduceMax", "Average": "ReduceMean"}[kind]).With("axes", []int{2, 3})
			}
			return x.Do("Global" + kind + "Pool")
		}
	}
	var even op.Pool
	for side := range 2 {
		in, out := c.x.Shape[2+side], c.out[2+side].n
		if c.isFree(side) || in%out != 0 {
			return nil
		}
		even.Kernel[side], even.Stride[side] = in/out, in/out
	}
	return c.sliding(even)
}

// sliding returns ONNX's pool with the same windows and divisors, or nil if there is none. Where lengths
// are fixed, it spells out the padding. Where one is free, the two pools must agree at every length.
func (c *call) sliding(o op.Pool) pooling {
	if o.IsAdaptive() {
		return nil
	}
	pads, free := make([]int, 4), c.isFree(0) || c.isFree(1)
	ceil := free && o.CeilMode && o.PadMode != op.PadSame && o.Stride != [2]int{1, 1}
	same := free && o.PadMode == op.PadSame && o.Stride != [2]int{1, 1}
	counted := o.Kind == op.AveragePool && o.CountPadding && o.PadMode != op.PadValid && (o.PadMode == op.PadSame || o.Padding != [4]int{})
	for side := range 2 {
		kernel, stride, in := o.Kernel[side], o.Stride[side], c.x.lengths[2+side]
		before, after := o.Sliding(side).Padding(in)
		pads[side], pads[2+side] = before.n, after.n
		var exact bool
		switch {
		case !free:
			pads[2+side] = max((c.out[2+side].n-1)*stride+kernel-in.n-before.n, 0)
			exact = !counted || pads[2+side] <= after.n
		case same:
			exact = kernel >= stride
		case ceil: // ONNX would keep a window that starts past the input.
			exact = !counted && after.n+stride <= kernel
		default: // With a kernel that is a little too large, eddy divides by less than its size.
			exact = !counted || stride == 1 || before.n+after.n+1 >= kernel
		}
		if !exact {
			return nil
		}
	}
	return func(kind string, x *model.Value) *model.Value {
		y := x.Do(kind+"Pool").With("kernel_shape", o.Kernel[:]).With("strides", o.Stride[:])
		if counted && kind == "Average" {
			y.With("count_include_pad", 1)
		}
		if ceil {
			y.With("ceil_mode", 1)
		}
		if same {
			return y.With("auto_pad", "SAME_UPPER")
		}
		y.With("pads", pads)
		if free && (o.Kernel[0] > pads[0]+pads[2]+1 || o.Kernel[1] > pads[1]+pads[3]+1) {
			return c.checkedPoolSize(o, y)
		}
		return y
	}
}

// checkedPoolSize is for a kernel that may be larger than the padded image, which ONNX leaves undefined. Some runtimes
// give eddy's one window and others an empty tensor, so a Reshape to eddy's size makes the latter an error.
func (c *call) checkedPoolSize(o op.Pool, y *model.Value) *model.Value {
	keep := fixed(0) // A 0 keeps that length.
	y = y.Do("Reshape", vector(keep, keep, o.Sliding(0).Outputs(c.x.lengths[2]), o.Sliding(1).Outputs(c.x.lengths[3])))
	y.Name = "image_smaller_than_kernel"
	return y
}
