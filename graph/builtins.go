package graph

import (
	"slices"

	"github.com/eddy/eddy/internal/unexported"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// builtin is a foreign node that is being translated into eddy's ops.
type builtin struct {
	*Graph
	node *Node
	args []*Expr
	want ir.Type // the node's type, as Gorgonia inferred it
}

// expr returns what the node computes, or nil if eddy does not know its op.
func (b builtin) expr() *Expr {
	switch o := unexported.Op(b.node.Op()).(type) {
	case unexported.Constant:
		return b.constant()
	case unexported.Unary:
		return b.unary()
	case unexported.Binary:
		return b.binary()
	case unexported.MinBetween:
		return b.args[0].Zip(ir.Min, b.args[1])
	case unexported.MaxBetween:
		return b.args[0].Zip(ir.Max, b.args[1])
	case unexported.Convert:
		return b.args[0].Cast(b.want.DType)
	case unexported.Product:
		return b.product(o)
	case unexported.Tensordot:
		return b.tensordot(o)
	case unexported.Sum:
		return b.reduction(ir.Add, o.Along)
	case unexported.Max:
		return b.reduction(ir.Max, o.Along)
	case unexported.Size:
		return b.args[0].Count(o.Axis)
	case unexported.Repeat:
		return NewExpr(repeat{o.Along}, b.args...)
	case unexported.Reshape:
		return b.args[0].reshapeFollowing(b.want.Shape)
	case unexported.Transpose:
		return b.args[0].Apply(op.Transpose{Order: o.Pattern})
	case unexported.Concat:
		return NewExpr(op.Concat{Axis: o.Axis}, b.args...)
	case unexported.Slice:
		return b.slice(o)
	case unexported.ByIndices:
		x := b.args[0]
		otherAxes := slices.Delete(x.Axes(), o.Axis, o.Axis+1)
		return x.Apply(op.Gather{Axis: o.Axis}, b.args[1].Reshape(-1).Apply(op.Unsqueeze{Axes: otherAxes}))
	case unexported.Softmax:
		return b.args[0].Apply(b.follow(func(now unexported.Softmax) op.Op { return op.Softmax{Axis: now.Axis, Log: now.IsLog} }))
	case unexported.Dropout:
		return b.dropout(o)
	case unexported.BatchNorm:
		return b.batchNorm(o)
	case unexported.GroupNorm:
		x := b.args[0]
		return x.Normalised(op.Norm{Label: "group_norm", Norm: ir.Norm{Axes: x.Axes()[2:], Groups: o.NumGroups, Epsilon: o.Epsilon}}, nil, nil)
	case unexported.MaxPool:
		return b.pool(op.MaxPool, unexported.Window(o))
	case unexported.AveragePool:
		return b.pool(op.AveragePool, unexported.Window(o))
	case unexported.GlobalAveragePool:
		return b.args[0].Apply(op.Pool{Kind: op.AveragePool, Global: true})
	case unexported.Upsample:
		scale := float64(o.Stride + 1)
		return b.args[0].Apply(op.Interpolate{Method: op.NearestExact, Scale: [2]float64{scale, scale}})
	}
	return nil
}

func (b builtin) constant() *Expr {
	value, _, err := values.Read(b.node.Value())
	if err != nil {
		return nil
	}
	return Constant(value.As(value.DType)) // As makes a copy, which Gorgonia's machines cannot overwrite.
}

func (b builtin) reduction(fold ir.Binary, axes []int) *Expr {
	if len(axes) == 0 {
		axes = b.args[0].Axes()
	}
	return b.args[0].Apply(op.Reduce{Fold: fold, Axes: axes}).Apply(op.Squeeze{Axes: axes})
}

func (b builtin) slice(o unexported.Slice) *Expr {
	if o.Bounds == nil {
		return b.args[0]
	}
	e := b.args[0].Apply(b.follow(func(now unexported.Slice) op.Op {
		return op.Slice{Axis: now.Along, Start: now.Bounds.Start(), End: now.Bounds.End(), Step: max(now.Bounds.Step(), 1)}
	}))
	if e.Err == nil && len(b.want.Shape) == len(e.Type.Shape)-1 {
		return e.Apply(op.Squeeze{Axes: []int{o.Along}})
	}
	return e
}

func (b builtin) pool(kind op.PoolKind, w unexported.Window) *Expr {
	// Gorgonia puts the padding that it calls south and east before the image.
	padding := [4]int{w.PadSouth, w.PadNorth, w.PadEast, w.PadWest}
	return b.args[0].Apply(op.Pool{Kind: kind, Kernel: [2]int{w.H, w.W}, Stride: [2]int{w.StrideH, w.StrideW}, Padding: padding})
}
