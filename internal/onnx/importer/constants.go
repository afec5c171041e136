package importer

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/format"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/op"
)

func identity(c *call) []*value { return []*value{c.required(0)} }

// literal converts Constant, which has one of several attributes.
func literal(c *call) []*value {
	require(len(c.attributes) == 1, "it must have one attribute")
	a := c.attributes[0]
	c.ignore(a.Name)
	var t *format.Tensor
	switch a.Name {
	case "value":
		t = a.Tensor
		require(t != nil, "its value is no tensor")
	case "value_float":
		t = &format.Tensor{Element: format.Float32, Float32s: []float32{orZero(a.Float)}}
	case "value_floats":
		t = &format.Tensor{Element: format.Float32, Float32s: a.Floats, Shape: []int64{int64(len(a.Floats))}}
	case "value_int":
		t = &format.Tensor{Element: format.Int64, Int64s: []int64{orZero(a.Int)}}
	case "value_ints":
		t = &format.Tensor{Element: format.Int64, Int64s: a.Ints, Shape: []int64{int64(len(a.Ints))}}
	default:
		c.refuse("%s", a.Name)
	}
	return []*value{{stored: t, role: asConstant, element: t.Element}}
}

func constantOfShape(c *call) node {
	fill, shape := ir.NewTensor(ir.Type{DType: ir.Float32}), c.in(0)
	if a := c.attribute("value", format.TensorKind); a != nil && a.Tensor != nil {
		fill = c.load(a.Tensor)
		require(fill.Shape.Size() == 1, "its value must be one element, but has shape %v", fill.Shape)
		fill.Shape = nil
	}
	return full(constant(shape, fill), shape)
}

func arange(c *call) node {
	c.ignore("stash_type")
	return must(nodes.Arange(c.settingNode(0), c.requiredSetting(1), c.settingNode(2)))
}

func eyeLike(c *call) node {
	x := c.in(0)
	requireRank(x, 2, 2)
	return cast(equal(shifted(positions(x, 0), c.int("k", 0)), positions(x, 1)), c.dtype("dtype", dtypeOf(x)))
}

// oneHot gives the first of two values wherever an index is out of range.
func oneHot(c *call) node {
	depth, pair := flattened(cast(c.requiredSetting(1), ir.Int64)), c.requiredSetting(2)
	index := unsqueezed(cast(c.in(0), ir.Int64), c.int("axis", -1))
	classes := onAxis(countTo(depth), c.axis(index, -1), rank(index))
	return where(equal(fromFront(index, depth), classes), element(pair, 1), element(pair, 0))
}

func castTo(c *call) node {
	c.ignore("saturate", "round_mode") // They concern 8-bit floats.
	require(c.has("to"), "it has no target type")
	return converted(c.in(0), c.dtype("to", ir.Float32))
}

func castLike(c *call) node {
	c.ignore("saturate", "round_mode")
	like := c.required(1)
	if _, ok := like.element.DType(); !ok && like.element != 0 {
		c.refuse("%v", like.element)
	}
	return converted(c.in(0), c.typeOfValue(like).DType)
}

// converted is ONNX's cast, which never fails. An integer that is too large loses its high bits. A float that is out of
// range gives any integer, and models count on that where they then select another value, as T5 does for the logarithm of 0.
func converted(x node, to ir.DType) node {
	if dtypeOf(x) == to {
		return x
	}
	return must(graph.Apply(op.Cast{To: to}, x))
}
