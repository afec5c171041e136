package importer

import (
	"math/rand/v2"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/format"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// value is a named tensor of the model.
type value struct {
	node     node           // nil for a stored tensor that nothing has computed with yet
	stored   *format.Tensor // an initialiser, or the value of a Constant
	role     graph.Role     // what the stored tensor becomes, or asConstant
	element  format.Element // the type that the file declares, if any
	producer *call          // nil for an input or a stored tensor
}

// asConstant is the role of a stored tensor that becomes no leaf. No such tensor is an input, so that role is free.
const asConstant = graph.Input

// initialiser chooses what an initialiser becomes. Integers cannot be trained. A lone float is more often an
// epsilon or a factor than a weight, so it is frozen until the user thaws it.
func initialiser(t *format.Tensor) *value {
	v := &value{stored: t, element: t.Element, role: graph.Parameter}
	if dtype, _ := t.Element.HeldAs(); !dtype.IsFloat() {
		v.role = asConstant
	} else if len(t.Shape) == 0 {
		v.role = graph.Frozen
	}
	return v
}

// nodeOf adds a stored tensor to the graph when it is first needed. One that only gives a setting, such as a scale, never is.
func (im *importer) nodeOf(v *value) node {
	if v.node != nil {
		return v.node
	}
	if v.role == asConstant {
		v.node = must(im.g.Materialise(graph.Constant(im.load(v.stored))))[0]
		return v.node
	}
	t := im.typeOf(v.stored)
	fill := func(into ir.Tensor, _ *rand.Rand) error { return v.stored.Read(into) }
	if im.isTrial && t.Shape.Size() > maxSetting {
		fill = graph.Zeros
	}
	v.node = im.g.Leaf(v.role, im.options.Prefix+v.stored.Name, fill, values.Dtype(t.DType), t.Shape...)
	check(im.g.Err())
	return v.node
}

// typeOf checks a stored tensor, and finds its external data.
func (im *importer) typeOf(t *format.Tensor) ir.Type {
	if _, ok := t.Element.HeldAs(); !ok {
		refuse("constants of " + t.Element.String())
	}
	if t.Location == format.ExternalLocation {
		t.Raw = must(im.files.section(t))
	}
	return must(t.Type())
}

// typeOfValue does not add a stored tensor to the graph.
func (im *importer) typeOfValue(v *value) ir.Type {
	if v.stored != nil {
		return im.typeOf(v.stored)
	}
	return exprOf(v.node).Type
}

func (im *importer) rankOf(v *value) int { return len(im.typeOfValue(v).Shape) }

func (im *importer) load(t *format.Tensor) ir.Tensor {
	held := must(values.Alloc(im.typeOf(t)))
	check(t.Read(held))
	return held
}

// maxSetting is the most elements of a tensor that is read as a setting, such as a list of axes or of lengths.
const maxSetting = 1 << 16

// setting returns the elements of a small value that is stored, or is computed from constants alone.
func (im *importer) setting(v *value) (elements []float64, ok bool) {
	switch {
	case im.typeOfValue(v).Shape.Size() > maxSetting:
	case v.stored != nil:
		return im.load(v.stored).Values(), true
	case im.dependenceOf(v.node) == onNothing:
		return builtValue(v.node), true
	}
	return nil, false
}

// number returns a value that is one constant number. A parameter is none, but a frozen scalar is.
func (im *importer) number(v *value) (_ float64, ok bool) {
	if v.role == graph.Parameter || im.typeOfValue(v).Shape.Size() != 1 {
		return 0, false
	}
	elements, _ := im.setting(v)
	if len(elements) != 1 {
		return 0, false
	}
	return elements[0], true
}

// builtValue is what a small node holds at the example inputs.
func builtValue(x node) []float64 {
	require(shapeOf(x).Size() <= maxSetting, "a tensor of shape %v is too large for a setting", shapeOf(x))
	held, err := exprOf(x).BuiltValue()
	require(err == nil, "a setting is needed while the graph is built, so give its input a value with InputOf: %w", err)
	return held.Values()
}

// dependence is what can make a node's elements differ between runs.
type dependence uint8

const (
	onNothing  dependence = iota
	onShapes              // the lengths of the inputs' axes
	onElements            // what the inputs or the parameters hold
)

func (im *importer) dependenceOf(x node) dependence { return im.dependenceOfExpr(exprOf(x)) }

func (im *importer) dependenceOfExpr(e *graph.Expr) dependence {
	if e.Op == nil {
		return onElements
	}
	d, known := im.dependences[e]
	if known {
		return d
	}
	for _, arg := range e.Args {
		d = max(d, im.dependenceOfExpr(arg))
	}
	if _, isShape := e.Op.(op.ShapeOf); isShape {
		d = min(d, onShapes)
	}
	im.dependences[e] = d
	return d
}
