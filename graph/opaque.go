package graph

import (
	"fmt"
	"slices"
	"sync/atomic"
	"weak"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/internal/unexported"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// opaque runs an op that eddy does not know through its Do, at the shapes that it was built with.
type opaque struct {
	gorgonia.Op
	in       []declared
	out      declared
	written  int  // the argument that holds the result once Do has written into it, or -1 for what Do returns
	stateful bool // the op may keep state or draw random numbers, so it must run exactly once

	returnedArgument *atomic.Bool
}

// declared is a node's type in both eddy's terms and Gorgonia's, which tells int from int64.
type declared struct {
	ir.Type
	dtype tensor.Dtype
}

// newOpaque applies n's op to the arguments. The result is that of n itself, or of an Iop among n's children.
func newOpaque(n *Node, args []*Expr, result *Node) *Expr {
	t, err := typeOf(result)
	if err != nil {
		return Failed("%w", err)
	}
	children := unexported.Children(n)
	o := opaque{
		Op:       n.Op(),
		out:      declared{t, result.Dtype()},
		written:  slices.Index(children, result),
		stateful: !unexported.Is[unexported.Im2Col](n) && !unexported.Is[unexported.Col2Im](n),

		returnedArgument: new(atomic.Bool),
	}
	for i, child := range children {
		o.in = append(o.in, declared{args[i].Type, child.Dtype()})
	}
	return NewExpr(o, args...)
}

func (o opaque) Name() string { return "gorgonia:" + o.String() }

// ReturnedArgument reports whether the last call of Do returned one of its arguments, which Gorgonia's pointer watch looks for.
func (o opaque) ReturnedArgument() bool { return o.returnedArgument.Load() }

// widened is the declared type, with float64 for float32 if wide is set. The gradient checker widens whole graphs.
func (d declared) widened(wide bool) declared {
	if wide && d.DType == ir.Float32 {
		return declared{ir.Type{DType: ir.Float64, Shape: d.Shape}, values.Dtype(ir.Float64)}
	}
	return d
}

func (o opaque) Lower(args []op.Arg) (op.Call, error) {
	wide := false
	for i, arg := range args {
		if !slices.Equal(arg.Shape, o.in[i].Shape) {
			return op.Call{}, fmt.Errorf("this op of Gorgonia's runs only at the shape that it was built with, %v, not %v", o.in[i].Shape, arg.Shape)
		}
		wide = wide || arg.DType != o.in[i].DType
	}
	run := func(out ir.Tensor, in []ir.Tensor) error {
		inputs := make([]gorgonia.Value, len(in))
		for i, t := range in {
			own, err := copyAs(t, t.DType) // Some ops write to their inputs, or keep them.
			if err != nil {
				return err
			}
			inputs[i] = values.Value(own, o.in[i].widened(wide).dtype)
		}
		result, err := o.Do(inputs...)
		if err != nil {
			return err
		}
		o.returnedArgument.Store(slices.Contains(inputs, result))
		if o.written >= 0 {
			result = inputs[o.written]
		}
		value, err := readAs(result, out.Type)
		if err != nil {
			return err
		}
		copy(out.Data, value.Data)
		return nil
	}
	return op.NewCall(ir.Host{Label: o.Name(), Stateful: o.stateful, Run: run}, o.out.widened(wide).Type, len(args)), nil
}

// gradient calls the op's own SymDiff in a scratch graph, whose inputs stand for the expressions of b, and reads the result back.
func (o opaque) gradient(b Backward, arg int) (gradient *Expr) {
	symbolic, ok := o.Op.(gorgonia.SDOp)
	if !ok {
		return Failed("%s has no SymDiff", o.Name())
	}
	if o.written >= 0 {
		return Failed("what %s writes into an Iop has no gradient", o.Name())
	}
	if flows := symbolic.DiffWRT(len(b.In)); arg >= len(flows) || !flows[arg] {
		return nil
	}
	defer func() {
		if failure := recover(); failure != nil {
			gradient = Failed("its SymDiff panics: %v", failure)
		}
	}()
	scratch := New()
	wide := b.Out.Type.DType != o.out.DType
	standIn := func(e *Expr, d declared) *Node {
		n := scratch.addInput(fmt.Sprint(len(scratch.AllNodes())), d.widened(wide).dtype, d.Shape, nil)
		scratch.record(n, e.Apply(op.After{}, b.Out)) // The backward op may use state that the forward one leaves.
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
	// The expressions forget the scratch graph's nodes, so that the caller's graph can give them its own.
	for _, e := range scratch.exprs {
		e.node = weak.Pointer[Node]{}
	}
	return read[0].Apply(op.Reshape{}, b.In[arg].Shape())
}

func init() { Register(opaque.gradient) }
