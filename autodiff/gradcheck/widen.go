package gradcheck

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/mirror"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// wide is a copy of the user's graph in float64, without its updates.
type wide struct {
	*graph.Graph
	root      *graph.Expr
	variables []*graph.Expr
	original  map[*graph.Expr]*graph.Expr // the user's expression for each copy
}

// leaf adds an input with a value to a graph.
func leaf(g *graph.Graph, value ir.Tensor) *graph.Expr {
	return g.Expr(g.InputOf(fmt.Sprint(len(g.AllNodes())), values.Dense(value, values.Dtype(value.DType))))
}

// widen copies the graph under an output, and chooses the variables to differentiate by.
func (c *checker) widen(output *graph.Node) (*wide, error) {
	g, err := graph.Of(append([]*graph.Node{output}, c.Wrt...)...)
	if err != nil {
		return nil, err
	}
	given, err := g.Exprs(append([]*graph.Node{output}, c.Wrt...)...)
	if err != nil {
		return nil, err
	}
	store := mirror.Of(g.ExprGraph)
	store.RLock()
	defer store.RUnlock()
	w := &wide{Graph: graph.New(), original: map[*graph.Expr]*graph.Expr{}}
	copies := map[*graph.Expr]*graph.Expr{}
	for _, e := range graph.Sorted(given[0]) {
		copies[e] = c.copy(w.Graph, e, copies)
		if copies[e].Err != nil {
			return nil, copies[e].Err
		}
		w.original[copies[e]] = e
	}
	w.root = copies[given[0]]
	for _, e := range given[1:] {
		if e.Op != nil || !e.Type.DType.IsFloat() || copies[e] == nil {
			return nil, fmt.Errorf("%v is no floating-point input or parameter under the output", e)
		}
		w.variables = append(w.variables, copies[e])
	}
	if len(w.variables) == 0 {
		w.variables = slices.DeleteFunc(operandsUnder(w.root), func(e *graph.Expr) bool { return e.Op != nil || w.original[e].Role == graph.State })
	}
	if len(w.variables) == 0 || !w.root.Type.DType.IsFloat() {
		return nil, errors.New("the output is no floating-point function of any input or parameter")
	}
	return w, nil
}

// copy builds e in float64, on the copies of its arguments. An update becomes the zero that it gives.
func (c *checker) copy(into *graph.Graph, e *graph.Expr, copies map[*graph.Expr]*graph.Expr) *graph.Expr {
	if e.Op == nil {
		value, err := c.valueOf(e)
		if err != nil {
			return graph.Failed("%w", err)
		}
		if value.DType.IsFloat() {
			value = value.As(ir.Float64)
		}
		return leaf(into, value)
	}
	o, args := e.Op, make([]*graph.Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = copies[arg]
	}
	if cast, ok := o.(op.Cast); ok && cast.To.IsFloat() {
		o = op.Cast{To: ir.Float64}
	}
	if e.IsUpdate() {
		o, args = op.Constant{Value: ir.NewTensor(e.Type)}, nil
	}
	copied := graph.NewExpr(o, args...)
	if copied.Type.DType.IsFloat() {
		copied = copied.Cast(ir.Float64)
	}
	(&graph.Origin{Device: c.deviceOf(e)}).Stamp(copied)
	return copied
}

func (c *checker) deviceOf(e *graph.Expr) string {
	return cmp.Or(c.Device, e.Device())
}

// valueOf returns a leaf's value: the one that is fed, or else the one that is bound, or else noise.
func (c *checker) valueOf(e *graph.Expr) (value ir.Tensor, err error) {
	if fed, ok := c.Feed[e.Node()]; ok {
		value, _, err = values.Read(fed)
	} else if e.Node().Value() != nil || !e.Type.DType.IsFloat() {
		value, _, err = e.Value()
	} else {
		value = ir.TensorOf(e.Type, c.noise(e.Type.Shape.Size())...)
	}
	return value, err
}

// operandsUnder lists the floating-point expressions whose elements reach the root, in order.
func operandsUnder(root *graph.Expr) []*graph.Expr {
	sorted, reached := graph.Sorted(root), map[*graph.Expr]bool{root: true}
	for _, e := range slices.Backward(sorted) {
		for i, arg := range e.Args {
			reached[arg] = reached[arg] || reached[e] && e.Reads(i) && graph.Flows(e, arg)
		}
	}
	return slices.DeleteFunc(sorted, func(e *graph.Expr) bool { return !reached[e] })
}
