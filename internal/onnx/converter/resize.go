package converter

import (
	"math"
	"math/bits"
	"slices"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// isScaled reports whether a scale decides the size. In a partition, which has no arguments, none does.
func (c *call) isScaled(o op.Interpolate) bool {
	hasScale := o.Source == op.FromScale || o.Source == op.FromAttributes && o.Scale != [2]float64{}
	return c.Args != nil && hasScale && (!o.PreferSize || o.Size == [2]int{})
}

// scale is an axis's scale as float32, and as a whole number if it is always that, or else 0.
func (c *call) scale(o op.Interpolate, side int) (scale *model.Value, whole int) {
	s := o.Scale[side]
	if o.Source == op.FromScale {
		node, at := c.Args[1], side*(len(c.Read[1])-1)
		s = c.Read[1][at]
		if node.content.free {
			return node.value.Cast(ir.Float32).Reshape(-1).Gather(0, model.Ints(at)), 0
		}
	}
	if s == math.Floor(s) {
		whole = int(s)
	}
	return model.Scalar(ir.Float32, s), whole
}

// interpolated is the result's length along one axis.
func (c *call) interpolated(o op.Interpolate, side int, in *length) *length {
	n := o.Layout.Images(c.Result.Shape).Size()[side]
	switch {
	case o.Source > op.FromScale:
		return c.sizeFrom(o.Source, o.Layout, side)
	case !c.isScaled(o):
		return fixed(n)
	}
	out := dependent(n, in)
	if o.Source == op.FromScale {
		c.fix(c.Args[1].lengths...)
		out = dependent(n, in, c.Args[1].content)
	}
	scale, whole := c.scale(o, side)
	if whole > 0 {
		return in.Times(fixed(whole))
	}
	out.value = in.as(ir.Float32).Do("Mul", scale).Cast(ir.Int64)
	return out
}

// resize returns nil unless ONNX's Resize reads the same pixels with the same weights.
func (c *call) resize(o op.Interpolate, p ir.Resample) *model.Value {
	if o.Antialias || c.x.DType == ir.Float64 {
		return nil
	}
	factors := []float64{1, 1, 0, 0}
	for side, table := range p.Axes {
		whole := 0
		if c.isScaled(o) {
			_, whole = c.scale(o, side)
		}
		factors[2+side] = float64(whole)
		var same bool
		switch free := c.isFree(side); {
		case o.Method <= op.NearestExact && free:
			same = !o.AlignCorners && bits.OnesCount(uint(whole)) == 1 // Only a power of two gives a ratio that is never rounded.
		case o.Method <= op.NearestExact:
			same = floors(table)
		case free:
			same = !o.ExactScale || o.AlignCorners || !c.isScaled(o) || whole > 0
		default:
			same = !o.ExactScale || samplesBySize(o, table)
		}
		// ONNX Runtime moves a Resize between transposes to NHWC, where it fails to shrink by a cubic, and 1.20 to enlarge.
		mayShrink := c.isFree(side) && whole == 0 || table.Outputs() < table.Inputs
		if !same || o.Method == op.Bicubic && (mayShrink || o.Layout == ir.NHWC) {
			return nil
		}
	}
	x := c.x.value
	y := x.Do("Resize", nil, nil, vector(c.out...))
	if !slices.Contains(factors, 0) {
		y = x.Do("Resize", nil, model.Constant(ir.TensorOf(ir.Type{Shape: ir.Shape{4}}, factors...)))
	}
	positions := "half_pixel"
	switch {
	case o.Method <= op.NearestExact:
		return y.With("mode", "nearest").With("nearest_mode", "floor").With("coordinate_transformation_mode", "asymmetric")
	case o.AlignCorners:
		positions = "align_corners"
	case !o.Centred():
		positions = "asymmetric"
	}
	y.With("coordinate_transformation_mode", positions)
	if o.Method == op.Bicubic {
		return y.With("mode", "cubic").With("cubic_coeff_a", -0.75)
	}
	return y.With("mode", "linear")
}

// floors reports whether output o copies input ⌊o·I/O⌋, however a runtime rounds on the way to that.
func floors(t ir.Taps) bool {
	in, out := float32(t.Inputs), float32(t.Outputs())
	for o, i := range t.Index {
		if int(i) != o*t.Inputs/t.Outputs() || i != int32(float32(o)/float32(out/in)) || i != int32(float32(o)*float32(in/out)) {
			return false
		}
	}
	return true
}

// samplesBySize reports whether a table is that of the ratio I/O, though a scale may have given the ratio.
func samplesBySize(o op.Interpolate, t ir.Taps) bool {
	bySize := op.Interpolate{Method: o.Method, AlignCorners: o.AlignCorners, AlignMode: o.AlignMode, Size: [2]int{t.Outputs(), 1}}
	lowered, err := bySize.Lower([]op.Arg{{Type: ir.Type{Shape: ir.Shape{1, 1, t.Inputs, 1}}}})
	if err != nil {
		return false
	}
	other := lowered.Primitive.(ir.Resample).Axes[0]
	return slices.Equal(t.Start, other.Start) && slices.Equal(t.Index, other.Index) && slices.Equal(t.Weight, other.Weight)
}
