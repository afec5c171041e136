// Package converter turns eddy's primitives into ONNX, for an NPU's partitions and for exported
// models alike. It uses ONNX's own operator where that is exactly eddy's, else an exact lowering,
// and else it declines. A [convert.Table] says what one target accepts.
//
// An exported model should take other sizes than its graph was built with. So each length is either fixed, which
// makes it a constant, or free, and computed from the lengths of the inputs when the model runs. Where a conversion
// holds for one length only, as a convolution does for its channels, it fixes the input axes on which that depends.
package converter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/onnx/convert"
)

// Converter converts the primitives of one model.
type Converter struct {
	Table convert.Table
	// Finite promises that no tensor holds a NaN or an infinity, which saves the operators that carry those.
	Finite bool
	// Fixed collects the axes that cannot be free. When it grows, the conversion must start again from the inputs.
	Fixed map[Axis]bool

	accepted map[*model.Value]bool
}

// Call is a primitive on converted operands.
type Call struct {
	Op        ir.Named // the op.Op that it comes from, or nil
	Primitive ir.Primitive
	Operands  []*Tensor
	Result    ir.Type

	// These are set only where lengths may be free: all the op's arguments, and by position the values that it read as sizes.
	Args []*Tensor
	Read map[int][]float64
}

// call is the state of one primitive's conversion.
type call struct {
	Call
	*Converter
	x   *Tensor   // the first operand
	out []*length // the result's lengths
	err error
}

// Convert returns a primitive's result, or the reason why the target cannot compute it exactly.
func (c *Converter) Convert(given Call) (*Tensor, error) {
	if err := admit(c.Table, given); err != nil {
		return nil, err
	}
	k := &call{Call: given, Converter: c, out: allFixed(given.Result.Shape)}
	if len(k.Operands) > 0 {
		k.x = k.Operands[0]
	}
	if _, isZeros := ir.WithoutEmpty(k.Primitive, k.Result, k.Operands, func(t *Tensor) ir.Type { return t.Type }); isZeros && !k.mayBeEmpty() {
		k.becomeZeros()
	} else if k.Args != nil {
		k.out = k.lengths()
	}
	result := &Tensor{Type: k.Result, lengths: k.out, content: k.content(), sizes: k.sizes()}
	result.value = k.value(result)
	if k.err != nil {
		return nil, k.err
	}
	result.readLengths()
	return result, c.accept(result.value)
}

// becomeZeros turns a call whose result is empty, or is a sum of nothing, into one that fills the result with zeros.
// That holds at these lengths only, so it fixes them.
func (c *call) becomeZeros() {
	for i, arg := range c.Args {
		if arg == nil { // A branch that is not taken is not converted.
			continue
		}
		c.fix(arg.lengths...)
		if _, isSize := c.Read[i]; isSize {
			c.fix(arg.content)
		}
	}
	c.x = Constant("", ir.NewTensor(c.Result.Shaped(nil)))
	c.Call = Call{Primitive: ir.Broadcast{}, Operands: []*Tensor{c.x}, Result: c.Result}
}

// accept checks the operators under a value against the table.
func (c *Converter) accept(result *model.Value) (err error) {
	if c.accepted == nil {
		c.accepted = map[*model.Value]bool{}
	}
	result.Walk(c.accepted, func(v *model.Value) {
		if v.Op != "" && c.Table.Operators != nil && !slices.Contains(c.Table.Operators, v.Op) {
			err = cmp.Or(err, fmt.Errorf("%s has no %s", c.Table.Name, v.Op))
		}
	})
	return err
}

func (c *call) value(result *Tensor) *model.Value {
	switch p := c.Primitive.(type) {
	case ir.Literal:
		return c.literal(p)
	case ir.Join:
		return model.Scalar(c.Result.DType, 0)
	case ir.After, ir.Copy:
		return c.x.value
	case ir.Reshape:
		return c.reshape()
	case ir.Transpose:
		return c.x.value.Transpose(p.Order...)
	case ir.Broadcast:
		return c.x.value.Do("Expand", vector(c.out...))
	case ir.Crop:
		return c.crop(p)
	case ir.Embed:
		if y := c.padBy(); y != nil {
			return y
		}
		return c.embed(p)
	case ir.Concat:
		return c.concat(p)
	case ir.Cast:
		return c.cast(p)
	case ir.Unary:
		return c.unary(p)
	case ir.Binary:
		return c.binary(p)
	case ir.Hard:
		return c.hard(p)
	case ir.Gate:
		return c.gate(p)
	case ir.Quantize:
		return c.quantize(p, result)
	case ir.Reduce:
		return c.reduce(p)
	case ir.Softmax:
		return c.softmax(p)
	case ir.ArgMax:
		return c.argMax(c.x.value, p.Axis).Cast(ir.Int32)
	case ir.MatMul:
		return c.matMul(p)
	case ir.Gather:
		return c.gather(p)
	case ir.Resample:
		return c.onImages(p.Layout, func() *model.Value { return c.resample(p) })
	case ir.MaxPool:
		return c.onImages(p.Layout, func() *model.Value { return c.maxPool(p) })
	case ir.Pick:
		return c.onImages(p.Layout, func() *model.Value { return c.pick(p) })
	case ir.Conv:
		return c.onImages(p.Layout, func() *model.Value { return c.conv(p) })
	case ir.Correlation:
		return c.onImages(p.Layout, func() *model.Value { return c.correlation(p) })
	case ir.WindowCorrelation:
		return c.onImages(p.Layout, func() *model.Value { return c.windowCorrelation(p) })
	case ir.GridSample:
		return c.onImages(p.Layout, func() *model.Value { return c.gridSample(p) })
	case ir.CumSum:
		return c.cumSum(p)
	case ir.TopK:
		return c.topK(p)
	case ir.Put:
		return c.put(p)
	}
	return c.decline()
}

func (c *call) decline() *model.Value {
	c.err = errors.New(c.Primitive.Name() + " has no form in ONNX")
	return new(model.Value)
}

// maxTable is the most places that a lowering may list.
const maxTable = 1 << 26

// fitsTable reports whether a table of that many places may be made, and declines the primitive if not.
func (c *call) fitsTable(places int) bool {
	if places > maxTable {
		c.err = fmt.Errorf("%s needs a table of %d places, over the limit of 2^26", c.Primitive.Name(), places)
	}
	return c.err == nil
}

// onImages transposes a conversion's images to NCHW, the only layout that ONNX has, and its result back.
func (c *call) onImages(layout ir.Layout, convert func() *model.Value) *model.Value {
	if layout == ir.NCHW {
		return convert()
	}
	order := ir.ToNCHW.Order
	c.Operands = slices.Clone(c.Operands)
	for i, x := range c.Operands {
		if len(x.Shape) == 4 && !ir.IsFilter(c.Primitive, i) {
			c.Operands[i] = &Tensor{Type: x.Shaped(ir.Permute(x.Shape, order)), value: x.value.Transpose(order...), lengths: ir.Permute(x.lengths, order)}
			if x.int8 != nil {
				c.Operands[i].int8 = x.int8.Transpose(order...)
			}
		}
	}
	c.x = c.Operands[0]
	if ir.IsFilter(c.Primitive, ir.Result) {
		return convert()
	}
	c.out = ir.Permute(c.out, order)
	return convert().Transpose(ir.ToNHWC.Order...)
}
