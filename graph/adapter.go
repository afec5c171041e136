package graph

import (
	"errors"
	"fmt"
	"hash"
	"slices"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/internal/dual"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// adapter makes an expression a Gorgonia op, forward and backward, on the tape and the lisp machine.
type adapter struct {
	expr *Expr
	salt uint32 // changes the hash after a collision
}

var (
	_ gorgonia.SDOp = (*adapter)(nil)
	_ gorgonia.ADOp = (*adapter)(nil)
)

func (a *adapter) Arity() int           { return len(a.expr.Args) }
func (a *adapter) ReturnsPtr() bool     { return false }
func (a *adapter) CallsExtern() bool    { return false }
func (a *adapter) OverwritesInput() int { return -1 }
func (a *adapter) String() string       { return a.expr.Op.Name() }

// Hashcode differs for each expression, and is what Gorgonia compares before it merges two nodes.
func (a *adapter) Hashcode() uint32 { return uint32(a.expr.serial) ^ a.salt<<24 }

func (a *adapter) WriteHash(h hash.Hash) { _, _ = fmt.Fprint(h, "eddy", a.expr.serial, a.salt) }

// Type is built anew for each call, because Gorgonia recycles it.
func (a *adapter) Type() hm.Type {
	var types []hm.Type
	for _, arg := range a.expr.Args {
		types = append(types, arg.Node().Type())
	}
	dtype := values.Dtype(a.expr.Type.DType)
	if rank := len(a.expr.Type.Shape); rank > 0 {
		return hm.NewFnType(append(types, gorgonia.TensorType{Dims: rank, Of: dtype})...)
	}
	return hm.NewFnType(append(types, dtype)...)
}

func (a *adapter) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return tensor.Shape(slices.Clone(a.expr.Type.Shape)), nil
}

// constants turns the values that one of Gorgonia's machines holds for the arguments into expressions.
func (a *adapter) constants(inputs []gorgonia.Value) ([]*Expr, error) {
	args := make([]*Expr, len(inputs))
	for i, input := range inputs {
		value, err := readAs(input, a.expr.Args[i].Type)
		if err != nil {
			return nil, fmt.Errorf("%v: argument %d: %w", a.expr, i, err)
		}
		args[i] = Constant(value)
	}
	return args, nil
}

// readAs reads a value and checks its type. It ignores axes of length 1, which Gorgonia drops and adds freely.
func readAs(v gorgonia.Value, want ir.Type) (ir.Tensor, error) {
	value, _, err := values.Read(v)
	squeezed := func(s ir.Shape) ir.Shape {
		return slices.DeleteFunc(slices.Clone(s), func(n int) bool { return n == 1 })
	}
	if err == nil && (value.DType != want.DType || !slices.Equal(squeezed(value.Shape), squeezed(want.Shape))) {
		err = fmt.Errorf("Gorgonia's machines run a graph only as it was built, with %v, not %v", want, value.Type)
	}
	return ir.Tensor{Type: want, Data: value.Data}, err
}

// Do computes the op on the CPU.
func (a *adapter) Do(inputs ...gorgonia.Value) (gorgonia.Value, error) {
	if update, ok := a.expr.Op.(op.Update); ok && update.Update != (ir.Assign{}) {
		return nil, fmt.Errorf("%v: eddy's optimisers run on its own executor; use Gorgonia's solvers on Gorgonia's machines", a.expr)
	}
	if _, ok := a.expr.Op.(freshSeed); ok {
		return nil, errors.New("eddy's gradient of Gorgonia's Dropout runs on eddy's executor only; nodes.Dropout runs anywhere")
	}
	args, err := a.constants(inputs)
	if err != nil {
		return nil, err
	}
	e := NewExpr(a.expr.Op, args...)
	if e.Err == nil && !e.Type.Equal(a.expr.Type) {
		return nil, fmt.Errorf("%v: Gorgonia's machines run a graph only as it was built, with %v, not %v", a.expr, a.expr.Type, e.Type)
	}
	value, err := e.evaluate(map[*Expr]ir.Tensor{})
	if err != nil {
		return nil, err
	}
	return values.Value(value, values.Dtype(value.DType)), nil
}

func (a *adapter) DiffWRT(int) []bool {
	differentiable := make([]bool, len(a.expr.Args))
	for i, arg := range a.expr.Args {
		differentiable[i] = Flows(a.expr, arg)
	}
	return differentiable
}

// SymDiff adds the nodes of the op's gradients, for gorgonia.Grad.
func (a *adapter) SymDiff(inputs gorgonia.Nodes, output, grad *Node) (gorgonia.Nodes, error) {
	g := Wrap(output.Graph())
	exprs, err := g.Exprs(append([]*Node{output, grad}, inputs...)...)
	if err != nil {
		return nil, err
	}
	out, seed := exprs[0], exprs[1]
	backward := Backward{In: exprs[2:], Out: out, Grad: seed}
	if !seed.Type.Equal(out.Type) { // Gorgonia's gradients may lack axes of length 1.
		backward.Grad = seed.Apply(op.Reshape{}, out.Shape())
	}
	nodes := make(gorgonia.Nodes, len(inputs))
	for i, arg := range backward.In {
		if !Flows(out, arg) {
			continue
		}
		gradient := backward.Gradient(out.Op, i)
		switch gradient {
		case nil:
			gradient = arg.Full(0)
		case seed: // Gorgonia needs a node of its own for each gradient.
			gradient = gradient.Apply(op.Reshape{}, arg.Shape())
		}
		out.GradientOrigin().Stamp(gradient)
		built, err := g.Materialise(gradient)
		if err != nil {
			return nil, err
		}
		nodes[i] = built[0]
	}
	return nodes, nil
}

// DoDiff adds the op's gradients to those that its arguments hold, for the lisp machine.
func (a *adapter) DoDiff(_ gorgonia.ExecutionContext, inputs gorgonia.Nodes, output *Node) error {
	held := make([]gorgonia.Value, len(inputs))
	for i, input := range inputs {
		held[i] = input.Value()
	}
	args, err := a.constants(held)
	if err != nil {
		return err
	}
	out, err := readAs(output.Value(), a.expr.Type)
	if err != nil {
		return err
	}
	seed, err := gradientOf(output, a.expr.Type)
	if err != nil {
		return err
	}
	backward := Backward{In: args, Out: Constant(out), Grad: Constant(seed)}
	known := map[*Expr]ir.Tensor{} // The gradients share their common parts.
	for i, arg := range a.expr.Args {
		if !Flows(a.expr, arg) {
			continue
		}
		if gradient := backward.Gradient(a.expr.Op, i); gradient != nil {
			if err := accumulate(inputs[i], gradient, known); err != nil {
				return err
			}
		}
	}
	return nil
}

func gradientOf(n *Node, t ir.Type) (ir.Tensor, error) {
	held, err := n.Grad()
	if err != nil {
		return ir.Tensor{}, err
	}
	return readAs(held, t)
}

// accumulate adds to the gradient that the lisp machine holds for a node.
func accumulate(n *Node, gradient *Expr, known map[*Expr]ir.Tensor) error {
	value, err := gradient.evaluate(known)
	if err != nil {
		return err
	}
	held, err := n.Grad()
	if err != nil {
		return err
	}
	if _, err := readAs(held, value.Type); err != nil {
		return err
	}
	return dual.Add(held, value)
}
