package importer

import (
	"math"
	"slices"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/op"
)

var (
	alignments = map[string]op.Alignment{
		"half_pixel": op.AlignEdges, "pytorch_half_pixel": op.AlignEdgesOrFirst, "half_pixel_symmetric": op.AlignMiddles,
		"align_corners": op.AlignEnds, "asymmetric": op.AlignFirst,
	}
	roundings = map[string]op.Filter{"round_prefer_floor": op.RoundHalfDown, "round_prefer_ceil": op.RoundHalfUp, "floor": op.RoundDown, "ceil": op.RoundUp}
)

// resizeOptions reads how Resize or Upsample samples. Before opset 11 they had no attribute for positions.
func (c *call) resizeOptions() nodes.ResizeOptions {
	alignment, rounding := "half_pixel", "round_prefer_floor"
	if c.opset < 11 {
		alignment, rounding = "asymmetric", "floor"
	}
	c.ignore("extrapolation_value") // It serves tf_crop_and_resize alone.
	o := nodes.ResizeOptions{
		Alignment:  c.choice("coordinate_transformation_mode", alignment, alignments),
		CubicSlope: c.float("cubic_coeff_a", -0.75), ExcludeOutside: c.flag("exclude_outside"), Antialias: c.flag("antialias"),
	}
	o.Filter = c.choice("mode", "nearest", map[string]op.Filter{
		"nearest": c.choice("nearest_mode", rounding, roundings), "linear": op.LinearFilter, "bilinear": op.LinearFilter, "cubic": op.CubicFilter,
	})
	if o.CubicSlope == 0 && o.Filter == op.CubicFilter {
		c.refuse("a cubic_coeff_a of 0")
	}
	return o
}

// resizeTarget gives the vector of scales, or else that of lengths. An empty input stands for one that is left out.
func (c *call) resizeTarget() (scales, lengths node) {
	given := func(input int) node {
		if c.value(input) == nil || c.typeOfValue(c.value(input)).Shape.IsEmpty() {
			return nil
		}
		return c.settingNode(input)
	}
	switch {
	case c.has("scales"):
		list := c.floats("scales")
		return constant(c.in(0), ir.TensorOf(ir.Type{DType: ir.Float32, Shape: ir.Shape{len(list)}}, list...)), nil
	case c.opset < 11:
		return c.requiredSetting(1), nil
	}
	c.ignore(1) // The region serves tf_crop_and_resize alone.
	scales, lengths = given(2), given(3)
	require((scales == nil) != (lengths == nil), "it needs either scales or sizes")
	return scales, lengths
}

func resize(c *call) node {
	x, o := c.in(0), c.resizeOptions()
	axes := orAll(c.ints("axes"), rank(x))
	scales, lengths := c.resizeTarget()
	for _, vector := range []node{scales, lengths} {
		require(vector == nil || slices.Equal(shapeOf(vector), ir.Shape{len(axes)}), "it needs a scale or a size for each of %d axes", len(axes))
	}
	if scales != nil {
		c.checkScales(x, axes, builtValue(scales), o)
	}
	keepsAspect := c.choice("keep_aspect_ratio_policy", "stretch", map[string]reducer{"stretch": nil, "not_larger": nodes.Min, "not_smaller": nodes.Max})
	if keepsAspect != nil && lengths != nil {
		own := cast(must(nodes.IndexSelect(lengthsOf(x, 0, rank(x)), fromFront(ints(x, axes...), ints(x, rank(x))), 0)), ir.Float64)
		scales = must(nodes.BroadcastLike(must(keepsAspect(div(cast(lengths, ir.Float64), own), nodes.ReduceOptions{})), own))
		lengths = cast(must(nodes.Shift(mul(scales, own), 0.5)), ir.Int64)
	} else if y := c.interpolate(x, axes, scales, lengths, o); y != nil {
		return y
	}
	if !dtypeOf(x).IsFloat() && o.Filter <= op.CubicFilter {
		c.refuse("integers to interpolate")
	}
	return asFloats(x, func(x node) node {
		for i, axis := range axes {
			if scales != nil {
				o.Scale = element(scales, i)
			}
			if lengths != nil {
				o.Length = element(lengths, i)
			}
			x = must(nodes.Resize(x, axis, o))
		}
		return x
	})
}

// checkScales refuses the scales on whose meaning implementations of ONNX disagree. Where a scale gives a fractional length,
// ONNX's own aligns the corners with that, and runtimes with the whole length. The latter is what PyTorch's exporter means.
func (c *call) checkScales(x node, axes []int, scales []float64, o nodes.ResizeOptions) {
	for i, scale := range scales {
		length := float64(shapeOf(x)[axisOf(x, axes[i])]) * scale
		if o.Alignment == op.AlignEnds && math.Abs(length-math.Round(length)) > 1e-3 && c.model.Producer != "pytorch" {
			c.refuse("align_corners and a scale that gives a fractional length")
		}
		if c.opset < 11 && o.Filter == op.RoundDown && scale < 1 {
			c.refuse("nearest shrinking before opset 11")
		}
	}
}

// interpolate resizes images in one pass, and returns nil unless [nodes.Interpolate] samples as the options say.
func (c *call) interpolate(x node, axes []int, scales, lengths node, r nodes.ResizeOptions) node {
	o, ok := interpolation(r)
	if !ok || rank(x) != 4 || !dtypeOf(x).IsFloat() || !slices.Equal(axes, between(0, 4)) && !slices.Equal(axes, between(2, 4)) {
		return nil
	}
	others := len(axes) - 2 // the batch and the channels, if they are listed
	if scales != nil {
		list := builtValue(scales)
		if c.dependenceOf(scales) != onNothing || slices.ContainsFunc(list[:others], func(s float64) bool { return s != 1 }) {
			return nil
		}
		o.Scale = [2]float64(list[others:])
	} else {
		if c.dependenceOf(lengths) == onElements || !slices.Equal(toInts(builtValue(lengths))[:others], shapeOf(x)[:others]) {
			return nil
		}
		o.SizeNode = slice(lengths, 0, others, nodes.End)
		if others > 0 {
			x = requireEqual(x, lengthsOf(x, 0, 2), slice(lengths, 0, 0, 2), "the batch and the channels are %v, but sizes gives %v")
		}
	}
	y := must(nodes.Interpolate(x, o))
	for side, n := range shapeOf(y)[2:] {
		// Interpolate centres a lone output, and copies an axis whose length stays.
		if n == 1 && r.Alignment == op.AlignEdgesOrFirst || n == shapeOf(x)[2+side] && scales != nil && o.Scale[side] != 1 {
			return nil
		}
	}
	return y
}

// interpolation translates the ways of sampling that [nodes.Interpolate] has.
func interpolation(r nodes.ResizeOptions) (o nodes.InterpolateOptions, ok bool) {
	o = nodes.InterpolateOptions{ExactScale: true, AlignCorners: r.Alignment == op.AlignEnds}
	if r.Antialias || r.ExcludeOutside || r.Alignment == op.AlignMiddles {
		return o, false
	}
	switch r.Filter {
	case op.LinearFilter:
		o.Method = nodes.Bilinear
		if r.Alignment == op.AlignFirst {
			o.AlignMode = 1
		}
		return o, true
	case op.CubicFilter:
		o.Method = nodes.Bicubic
		return o, r.CubicSlope == -0.75 && r.Alignment != op.AlignFirst
	}
	return o, r.Filter == op.RoundDown && r.Alignment == op.AlignFirst
}

func gridSample(c *call) node {
	if rank(c.in(0)) != 4 {
		c.refuse("other than 2 dimensions")
	}
	return must(nodes.GridSample(c.in(0), c.in(1), nodes.GridSampleOptions{
		Mode: c.choice("mode", "linear", map[string]ir.SampleMode{
			"linear": nodes.SampleBilinear, "bilinear": nodes.SampleBilinear, "nearest": nodes.SampleNearest, "cubic": nodes.SampleBicubic, "bicubic": nodes.SampleBicubic,
		}),
		Padding: c.choice("padding_mode", "zeros", map[string]ir.SamplePadding{
			"zeros": nodes.OutsideZeros, "border": nodes.OutsideBorder, "reflection": nodes.OutsideReflection,
		}),
		AlignCorners: c.flag("align_corners"),
	}))
}

// affineGrid adds to each matrix's last column the other columns, each times a coordinate that runs from -1 to 1.
func affineGrid(c *call) node {
	matrices, size := c.in(0), c.in(1)
	requireRank(matrices, 3, 3)
	count := shapeOf(matrices)[1]
	require(count <= 3 && slices.Equal(shapeOf(size), ir.Shape{2 + count}), "matrices of shape %v do not fit a size of shape %v", shapeOf(matrices), shapeOf(size))
	column := func(i int) node { return unsqueezed(squeezed(slice(matrices, 2, i, i+1), 2), between(1, 1+count)...) }
	grid := column(count)
	for i := range count { // The first coordinate is that of the last axis.
		length := element(size, count+1-i)
		span := length
		if c.flag("align_corners") {
			span = maximum(shifted(length, -1), ints(size, 1))
		}
		doubled := sub(scaled(countTo(length), 2), shifted(length, -1))
		coordinate := div(cast(doubled, dtypeOf(matrices)), cast(span, dtypeOf(matrices)))
		grid = add(grid, mul(column(i), onAxis(coordinate, count-i, count+2)))
	}
	return grid
}
