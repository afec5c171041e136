package graph

import (
	"fmt"
	"slices"
	"weak"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// opaque runs an op that eddy does not know through its Do, at the shapes that it was built with.
type opaque struct {
	gorgonia.Op
	in  []declared
	out declared
}

// declared is a node's type as both sides see it.
type declared struct {
	ir.Type
	dtype tensor.Dtype
}

func newOpaque(n *Node, t ir.Type, args []*Expr) *Expr {
	o := opaque{Op: n.Op(), out: declared{t, n.Dtype()}}
	for i, child := range Children(n) {
		o.in = append(o.in, declared{args[i].Type, child.Dtype()})
	}
	return NewExpr(o, args...)
}

func (o opaque) Name() string { return "gorgonia:" + o.String() }

// as is the declared type in the precision of a graph that was widened to float64.
func (d declared) as(wide bool) declared {
	if wide && d.DType == ir.Float32 {
		return declared{ir.Type{DType: ir.Float64, Shape: d.Shape}, values.Dtype(ir.Float64)}
	}
	return d
}

func (o opaque) Lower(args []op.Arg) (op.Call, error) {
	wide := false
	for i, arg := range args {
		if wide = wide || arg.DType != o.in[i].DType; !slices.Equal(arg.Shape, o.in[i].Shape) {
			return op.Call{}, fmt.Errorf("this op of Gorgonia's runs only at the shape that it was built with, %v, not %v", o.in[i].Shape, arg.Shape)
		}
	}
	run := func(out ir.Tensor, in []ir.Tensor) error {
		inputs := make([]gorgonia.Value, len(in))
		for i, t := range in {
			inputs[i] = values.Value(t.As(t.DType), o.in[i].as(wide).dtype) // a copy, since some ops write to their inputs
		}
		result, err := o.Do(inputs...)
		if err != nil {
			return err
		}
		value, err := readAs(result, out.Type)
		copy(out.Data, value.Data)
		return err
	}
	return op.NewCall(ir.Host{Label: o.Name(), Stateful: true, Run: run}, o.out.as(wide).Type, len(args)), nil
}

// The gradient of an unknown op is its own SymDiff, taken in a graph of stand-ins and read back.
func init() {
	Register(func(o opaque, b Backward, arg int) (gradient *Expr) {
		symbolic, ok := o.Op.(gorgonia.SDOp)
		if !ok {
			return Failed("%s has no SymDiff", o.Name())
		}
		if flows := symbolic.DiffWRT(len(b.In)); arg >= len(flows) || !flows[arg] {
			return nil
		}
		defer func() {
			if failure := recover(); failure != nil {
				gradient = Failed("its SymDiff panics: %v", failure)
			}
		}()
		scratch, wide := New(), b.Out.Type.DType != o.out.DType
		standIn := func(e *Expr, d declared) *Node {
			n := scratch.addInput(fmt.Sprint(len(scratch.AllNodes())), d.as(wide).dtype, d.Shape, nil)
			scratch.record(n, e.Apply(op.After{}, b.Out)) // the backward op may use state that the forward one leaves
			return n
		}
		inputs := make(gorgonia.Nodes, len(b.In))
		for i, in := range b.In {
			inputs[i] = standIn(in, o.in[i])
		}
		gradients, err := symbolic.SymDiff(inputs, standIn(b.Out, o.out), standIn(b.Grad, o.out))
		if err != nil {
			return Failed("%w", err)
		}
		read, err := scratch.Exprs(gradients[arg])
		if err != nil {
			return Failed("%w", err)
		}
		for _, e := range scratch.exprs { // so that the caller's graph gives them nodes of its own
			e.node = weak.Pointer[Node]{}
		}
		return read[0].Apply(op.Reshape{}, b.In[arg].Shape())
	})
}
