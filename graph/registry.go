package graph

import (
	"reflect"
	"slices"
	"sync"

	"github.com/eddy/eddy/op"
)

// Backward is what a gradient rule works from.
type Backward struct {
	In   []*Expr // the op's arguments
	Out  *Expr   // its result
	Grad *Expr   // the gradient that arrives at the result
}

type rule func(o op.Op, b Backward, arg int) *Expr

var registry sync.Map // reflect.Type → rule

// Register gives all ops of type O their gradient rule, which then serves
// package autodiff and both of Gorgonia's machines. The rule returns the
// gradient of one argument, or nil if none flows to it.
func Register[O op.Op](gradient func(o O, b Backward, arg int) *Expr) {
	registry.Store(reflect.TypeFor[O](), rule(func(o op.Op, b Backward, arg int) *Expr { return gradient(o.(O), b, arg) }))
}

// Registered lists the Go types of the ops that have a rule, sorted.
func Registered() []string {
	var names []string
	for key := range registry.Range {
		names = append(names, key.(reflect.Type).String())
	}
	slices.Sort(names)
	return names
}

// Flows reports whether a gradient can pass from an expression to one of its arguments.
func Flows(e, arg *Expr) bool { return e.Type.DType.IsFloat() && arg.Type.DType.IsFloat() }

// Gradient applies an op's rule for one argument, and checks what it gives.
func (b Backward) Gradient(o op.Op, arg int) *Expr {
	found, ok := registry.Load(reflect.TypeOf(o))
	if !ok {
		return Failed("%s has no gradient rule", o.Name())
	}
	gradient := found.(rule)(o, b, arg)
	switch {
	case gradient == nil:
	case gradient.Err != nil:
		return Failed("the gradient of %s: %w", o.Name(), gradient.Err)
	case !gradient.Type.Equal(b.In[arg].Type):
		return Failed("the gradient of %s is %v, but its argument %d is %v", o.Name(), gradient.Type, arg, b.In[arg].Type)
	}
	return gradient
}

// Shared returns what build gave for the first of the op's arguments. It keeps a rule for very many arguments linear in their number.
func (b Backward) Shared(build func() *Expr) *Expr {
	if b.Out.shared.Load() == nil {
		b.Out.shared.Store(build())
	}
	return b.Out.shared.Load()
}

// Adjoint is the gradient of an argument in which the op is linear.
func (b Backward) Adjoint(o op.Op, arg int) *Expr {
	args := append(slices.Clone(b.In), b.In[arg].Shape())
	args[arg] = b.Grad
	return NewExpr(op.Adjoint{Of: o, Arg: arg}, args...)
}

// An adjoint's own gradients follow from ⟨h, adjoint(g)⟩ = ⟨op(h), g⟩, so no order needs a new rule or kernel.
func init() {
	Register(func(a op.Adjoint, b Backward, arg int) *Expr {
		forward := Backward{In: slices.Clone(b.In[:len(b.In)-1]), Grad: b.In[a.Arg]}
		forward.In[a.Arg] = b.Grad
		forward.Out = NewExpr(a.Of, forward.In...)
		if arg == a.Arg {
			return forward.Out
		}
		return forward.Gradient(a.Of, arg)
	})
}
