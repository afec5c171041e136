package exec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// rederivation replaces the gradients that gorgonia.Grad built with those of
// eddy's own rules, which are faster, and right where Gorgonia's are wrong.
type rederivation struct {
	nodes int // in the graph when it was last read
	ours  map[*graph.Expr]*graph.Expr
}

var errSecondGrad = errors.New("gorgonia.Grad was called more than once on shared nodes, which gives wrong gradients; use autodiff.Grad")

// apply rebuilds expressions on our gradients.
func (r *rederivation) apply(g *graph.Graph, outputs []*graph.Expr) ([]*graph.Expr, error) {
	if nodes := len(g.AllNodes()); nodes != r.nodes {
		ours, err := derive(g)
		if err != nil {
			return nil, err
		}
		r.nodes, r.ours = nodes, ours
	}
	if len(r.ours) == 0 {
		return outputs, nil
	}
	return graph.Rewrite(outputs, func(e *graph.Expr) *graph.Expr { return r.ours[e] }), nil
}

// derive finds the costs that Gorgonia differentiated, and maps each gradient that it built to ours.
func derive(g *graph.Graph) (map[*graph.Expr]*graph.Expr, error) {
	var forward, theirs []*graph.Node
	consumers := map[*graph.Node][]*graph.Node{}
	for _, n := range g.AllNodes() {
		if n.Deriv() != nil {
			forward, theirs = append(forward, n), append(theirs, n.Deriv())
			for _, child := range graph.Children(n) {
				consumers[child] = append(consumers[child], n)
			}
		}
	}
	exprs, err := g.Exprs(slices.Concat(forward, theirs)...)
	if err != nil || len(forward) == 0 {
		return nil, err
	}
	wrt, gradients := exprs[:len(forward)], exprs[len(forward):]
	var costs, seeds []*graph.Expr
	for i, n := range forward {
		if len(consumers[n]) == 0 {
			costs, seeds = append(costs, wrt[i]), append(seeds, gradients[i].Apply(op.Reshape{}, wrt[i].Shape()))
		} else if isStale(n, consumers[n], gradients[i], g) {
			return nil, errSecondGrad
		}
	}
	if len(costs) > 1 && overlap(costs, wrt) {
		return nil, errSecondGrad
	}
	derived, err := autodiff.Backprop(costs, seeds, wrt)
	if err != nil {
		return nil, fmt.Errorf("differentiating for gorgonia.Grad: %w", err)
	}
	ours := map[*graph.Expr]*graph.Expr{}
	for i, gradient := range gradients {
		if _, isConstant := gradient.Op.(op.Constant); isConstant || gradient.Op == nil || ours[gradient] != nil {
			continue
		}
		if gradient.Type.Shape.Size() == derived[i].Type.Shape.Size() && !gradient.Type.Equal(derived[i].Type) {
			derived[i] = derived[i].Reshape(gradient.Type.Shape...)
		}
		if gradient.Type.Equal(derived[i].Type) {
			ours[gradient] = derived[i]
		} else if wrt[i].Op == nil {
			return nil, fmt.Errorf("gorgonia.Grad gave %v a gradient of %v; use autodiff.Grad", wrt[i], gradient.Type)
		}
	}
	return ours, nil
}

// isStale reports whether a node's gradient was there before some differentiated
// consumer could have added to it: it is older than one, or a seed that none passes on.
func isStale(n *graph.Node, consumers []*graph.Node, gradient *graph.Expr, g *graph.Graph) bool {
	if _, isSeed := gradient.Op.(op.Constant); !isSeed {
		return slices.ContainsFunc(consumers, func(c *graph.Node) bool { return c.ID() > n.Deriv().ID() && c.Deriv() != n.Deriv() })
	}
	consumer := g.Expr(consumers[0]).Op
	passesOn := consumer == op.Binary{Func: ir.Add} || consumer == op.Binary{Func: ir.Sub}
	return len(consumers) > 1 || consumers[0].Deriv() != n.Deriv() || !passesOn
}

// overlap reports whether two costs depend on one differentiated expression.
func overlap(costs, differentiated []*graph.Expr) bool {
	reached := map[*graph.Expr]int{}
	for _, cost := range costs {
		for _, e := range graph.Sorted(cost) {
			reached[e]++
		}
	}
	return slices.ContainsFunc(differentiated, func(e *graph.Expr) bool { return reached[e] > 1 })
}
