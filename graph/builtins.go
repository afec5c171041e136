package graph

import (
	"reflect"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// builtin is a node of Gorgonia's own. Their types are unexported, so they are
// known by name and their fields read by reflection; the tests pin both.
type builtin struct {
	*Graph
	node *Node
	args []*Expr
	want ir.Type
}

var gorgoniaPath = reflect.TypeFor[gorgonia.Node]().PkgPath()

// kindOf is the name of the type of a node's op, if that is one of Gorgonia's.
func kindOf(n *Node) string {
	if n.Op() == nil {
		return ""
	}
	if t := reflect.Indirect(reflect.ValueOf(n.Op())).Type(); t.PkgPath() == gorgoniaPath {
		return t.Name()
	}
	return ""
}

// inGroup reports whether Gorgonia has marked a node as a step of the function of that name.
func inGroup(n *Node, name string) bool {
	for _, group := range n.Groups() {
		if group.Name == name {
			return true
		}
	}
	return false
}

// Inner marks the nodes whose values nobody asks for: constants, and the steps inside Gorgonia's broadcasts,
// Conv2d and Rectify. Those include a Conv2d that feeds a Rectify, which on the tape machine overwrites it.
func (g *Graph) Inner() map[*Node]bool {
	inner := map[*Node]bool{}
	for _, n := range g.AllNodes() {
		switch kind := kindOf(n); {
		case inGroup(n, "Rectify"):
			inner[n] = true
			if x := Children(n)[0]; inGroup(x, "Convolution") {
				inner[x] = true
			}
		case kind == "constantScalar", kind == "constantTensor", kind == "repeatOp", kind != "transposeOp" && inGroup(n, "Convolution"):
			inner[n] = true
		}
	}
	return inner
}

func (b builtin) field(name string) reflect.Value {
	return reflect.Indirect(reflect.ValueOf(b.node.Op())).FieldByName(name)
}

func (b builtin) int(name string) int { return int(b.field(name).Int()) }

func (b builtin) pair(first, second string) [2]int { return [2]int{b.int(first), b.int(second)} }

func (b builtin) ints(name string) []int {
	var list []int
	for _, element := range b.field(name).Seq2() {
		list = append(list, int(element.Int()))
	}
	return list
}

// translate says in eddy's ops what a foreign node computes.
func (g *Graph) translate(n *Node, args []*Expr) *Expr {
	if i := slices.IndexFunc(args, func(e *Expr) bool { return e.Err != nil }); i >= 0 {
		return Failed("%w", args[i].Err)
	}
	if ours, ok := n.Op().(*adapter); ok { // in a clone of its graph
		return NewExpr(ours.expr.Op, args...)
	}
	switch kindOf(n) {
	case "readOp":
		return args[0]
	case "letOp":
		return NewExpr(op.Update{Update: ir.Assign{}}, args...)
	}
	want, err := typeOf(n)
	if err != nil {
		return Failed("%w", err)
	}
	e := builtin{g, n, args, want}.meaning()
	if e != nil && e.Err == nil && !slices.Equal(e.Type.Shape, want.Shape) {
		e = e.Reshape(want.Shape...) // Gorgonia drops and adds axes of length 1
	}
	if e == nil || e.Err != nil || e.Type.DType != want.DType {
		return newOpaque(n, want, args)
	}
	return e
}

// meaning is nil for an op that is left to its own Do.
func (b builtin) meaning() *Expr {
	switch kindOf(b.node) {
	case "constantScalar", "constantTensor":
		value, _, err := values.Read(b.node.Value())
		if err != nil {
			return nil
		}
		return Constant(value.As(value.DType))
	case "Iop":
		return b.args[0]
	case "elemUnaryOp":
		return b.unary()
	case "elemBinOp":
		return b.binary()
	case "minBetween":
		return b.args[0].Zip(ir.Min, b.args[1])
	case "maxBetween":
		return b.args[0].Zip(ir.Max, b.args[1])
	case "linAlgBinOp":
		return b.product()
	case "sumOp":
		return b.reduction(ir.Add)
	case "maxOp":
		return b.reduction(ir.Max)
	case "sizeOp":
		return b.args[0].Count(b.int("axis"))
	case "repeatOp":
		return NewExpr(repeat{b.int("along")}, b.args...)
	case "reshapeOp":
		return b.args[0].Reshape(b.want.Shape...)
	case "transposeOp":
		return b.args[0].Apply(op.Transpose{Order: b.ints("pattern")})
	case "concatOp":
		return NewExpr(op.Concat{Axis: b.int("axis")}, b.args...)
	case "sliceOp":
		return b.slice()
	case "softmaxOp":
		return b.args[0].Apply(b.follow(func(field func(string) reflect.Value) op.Op {
			return op.Softmax{Axis: int(field("axis").Int()), Log: field("isLog").Bool()}
		}))
	case "dropoutOp":
		return b.dropout()
	case "maxPoolOp":
		return b.pool(op.MaxPool)
	case "avgPoolOp":
		return b.pool(op.AveragePool)
	case "globalAveragePoolOp":
		return b.args[0].Apply(op.Pool{Kind: op.AveragePool, Global: true})
	case "upsampleOp":
		scale := float64(b.int("stride") + 1)
		return b.args[0].Apply(op.Interpolate{Method: op.NearestExact, Scale: [2]float64{scale, scale}})
	}
	return nil
}

func (b builtin) reduction(fold ir.Binary) *Expr {
	axes := b.ints("along")
	if len(axes) == 0 {
		axes = b.args[0].Axes()
	}
	return b.args[0].Apply(op.Reduce{Fold: fold, Axes: axes}).Apply(op.Squeeze{Axes: axes})
}

func (b builtin) slice() *Expr {
	if b.field("Slice").IsNil() {
		return b.args[0]
	}
	axis := b.int("along")
	e := b.args[0].Apply(b.follow(func(field func(string) reflect.Value) op.Op {
		bounds := field("Slice").Interface().(tensor.Slice)
		return op.Slice{Axis: axis, Start: bounds.Start(), End: bounds.End(), Step: max(bounds.Step(), 1)}
	}))
	if e.Err == nil && len(b.want.Shape) == len(e.Type.Shape)-1 {
		return e.Apply(op.Squeeze{Axes: []int{axis}})
	}
	return e
}

func (b builtin) pool(kind op.PoolKind) *Expr {
	// Gorgonia puts the padding that it calls south and east before the image.
	padding := [4]int{b.int("padSouth"), b.int("padNorth"), b.int("padEast"), b.int("padWest")}
	return b.args[0].Apply(op.Pool{Kind: kind, Kernel: b.pair("h", "w"), Stride: b.pair("strideH", "strideW"), Padding: padding})
}
