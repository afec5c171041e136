// Package nodes holds eddy's operators: for each, the constructor that adds it
// to a Gorgonia graph and the rule for its gradient. docs/operators.md defines them.
//
// Shapes, types and attributes are checked when a node is built. The zero value
// of every options struct is the usual default. An axis may count from the end, as -1 does.
package nodes

import (
	"fmt"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Node is Gorgonia's node.
type Node = graph.Node

// The layouts of a batch of images.
const (
	NCHW = ir.NCHW
	NHWC = ir.NHWC
)

type (
	expr     = graph.Expr
	backward = graph.Backward
)

// build1 adds a formula of one node.
func build1(x *Node, formula func(x *expr) *expr) (*Node, error) {
	return graph.Build(func(in []*expr) *expr { return formula(in[0]) }, x)
}

// build2 adds a formula of two nodes.
func build2(x, y *Node, formula func(x, y *expr) *expr) (*Node, error) {
	return graph.Build(func(in []*expr) *expr { return formula(in[0], in[1]) }, x, y)
}

// sizedLike applies an op to x and to the shape of like.
func sizedLike(x, like *Node, o op.Op) (*Node, error) {
	return build2(x, like, func(x, like *expr) *expr { return x.Apply(o, like.Shape()) })
}

// inRange returns an error for an attribute that is out of its range, or NaN.
func inRange(name string, value, lo, hi float64) error {
	if value >= lo && value <= hi {
		return nil
	}
	return fmt.Errorf("%s must be from %v to %v, but is %v", name, lo, hi, value)
}

// linear is the gradient rule of an op that is linear in its first argument, and whose others give sizes.
func linear[O op.Op](o O, b backward, arg int) *expr {
	if arg > 0 {
		return nil
	}
	return b.Adjoint(o, 0)
}

// constant is the gradient rule of an op through which no gradient flows.
func constant[O op.Op](O, backward, int) *expr { return nil }

// passing is the gradient rule of an op that returns its first argument unchanged.
func passing[O op.Op](_ O, b backward, arg int) *expr {
	if arg > 0 {
		return nil
	}
	return b.Grad
}
