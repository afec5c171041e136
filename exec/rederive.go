package exec

import (
	"fmt"
	"slices"
	"sync"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec/internal/gradcalls"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/op"
)

// rederivation replaces the gradients that gorgonia.Grad built with those of
// eddy's own rules, which are faster, and right where Gorgonia's are wrong.
type rederivation struct {
	mutex sync.Mutex
	nodes int // how many the graph had when it was last read
	ours  replacements
}

// replacements maps the expression of each gradient that Gorgonia built to eddy's.
type replacements map[*graph.Expr]*graph.Expr

// apply rebuilds expressions on eddy's gradients.
func (r *rederivation) apply(g *graph.Graph, outputs []*graph.Expr) ([]*graph.Expr, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if nodes := len(g.AllNodes()); nodes != r.nodes {
		calls, err := gradcalls.Find(g)
		if err != nil {
			return nil, err
		}
		ours := replacements{}
		for _, call := range calls {
			if err := ours.add(g, call); err != nil {
				return nil, err
			}
		}
		r.nodes = nodes
		r.ours = ours
	}
	return r.ours.apply(outputs), nil
}

func (r replacements) apply(exprs []*graph.Expr) []*graph.Expr {
	if len(r) == 0 {
		return exprs
	}
	return graph.Rewrite(exprs, func(e *graph.Expr) *graph.Expr { return r[e] })
}

// add differentiates the costs of one call again.
func (r replacements) add(g *graph.Graph, call *gradcalls.Call) error {
	var gradients []*graph.Node
	for _, n := range call.Nodes {
		gradients = append(gradients, n.Deriv())
	}
	theirs, err := g.Exprs(gradients...)
	if err != nil {
		return err
	}
	exprs, err := g.Exprs(slices.Concat(call.Costs, call.Seeds, call.Nodes)...)
	if err != nil {
		return err
	}
	exprs = r.apply(exprs) // A cost may be built on the gradients of an earlier call, as a gradient penalty is.
	count := len(call.Costs)
	costs, seeds, wrt := exprs[:count], exprs[count:2*count], exprs[2*count:]
	for i, seed := range seeds {
		seeds[i] = seed.Apply(op.Reshape{}, costs[i].Shape())
	}
	derived, err := autodiff.Backprop(costs, seeds, wrt)
	if err != nil {
		return fmt.Errorf("differentiating for gorgonia.Grad: %w", err)
	}
	// A translation may bypass a node, as a convolution does Im2Col. Such a node keeps Gorgonia's gradient.
	reached := map[*graph.Expr]bool{}
	for _, e := range graph.Sorted(costs...) {
		reached[e] = true
	}
	for i, gradient := range theirs {
		_, isConstant := gradient.Op.(op.Constant)
		if isConstant || slices.Contains(call.Seeds, gradients[i]) || gradient.Op == nil || r[gradient] != nil || !reached[wrt[i]] {
			continue
		}
		switch {
		case gradient.Type.Equal(derived[i].Type):
			r[gradient] = derived[i]
		case gradient.Type.Shape.Size() == derived[i].Type.Shape.Size(): // Gorgonia drops and adds axes of length 1.
			r[gradient] = derived[i].Reshape(gradient.Type.Shape...)
		case wrt[i].Op == nil:
			return fmt.Errorf("gorgonia.Grad gave %v a gradient of %v; use autodiff.Grad", wrt[i], gradient.Type)
		}
	}
	return nil
}
