package graph

import (
	"fmt"

	"github.com/eddy/eddy/internal/mirror"
	"github.com/eddy/eddy/ir"
)

// store has the copies of the leaves on devices, and the lock on the leaves' values.
func (g *Graph) store() *mirror.Store { return mirror.Of(g.ExprGraph) }

// Sync brings parameters and state back from the devices that keep them between runs.
//
// While a device keeps a leaf, its node's Value is a stand-in for the tensor. The stand-in's Data gives the newest elements,
// and later runs see any edit to them. Call Sync where you need a *tensor.Dense, as Gorgonia's machines and solvers do.
func (g *Graph) Sync() error { return g.store().Sync() }

// Value returns a leaf's newest value. It shares the memory of the tensor bound to its node, unless that is a view with gaps.
func (e *Expr) Value() (value ir.Tensor, shared bool, err error) {
	bound, err := e.bound()
	if err != nil {
		return value, false, err
	}
	if err := bound.Expose(); err != nil {
		return value, false, fmt.Errorf("%v: %w", e, err)
	}
	return bound.Tensor, bound.Shared, nil
}

// bound looks up the value of a leaf's node.
func (e *Expr) bound() (mirror.Leaf, error) {
	n := e.Node()
	if n == nil || n.Value() == nil {
		return mirror.Leaf{}, fmt.Errorf("%v has no value", e)
	}
	bound, err := mirror.Of(n.Graph()).Leaf(n, e.Type.Shape)
	if err != nil {
		return bound, fmt.Errorf("%v: %w", e, err)
	}
	return bound, nil
}
