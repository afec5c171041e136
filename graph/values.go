package graph

import (
	"fmt"
	"sync"

	"github.com/eddy/eddy/internal/mirror"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// Lock guards the values of parameters and state. Runs that update them, and
// [Graph.Load], hold it for writing; other runs, and [Graph.Save], for reading.
func (g *Graph) Lock() *sync.RWMutex { return &g.values }

// Sync brings parameters and state back from the devices that keep them between runs. Call it before
// you read or change a tensor through its node's Value. Runs, [Graph.Save] and [Graph.Load] need no such call.
func (g *Graph) Sync() error {
	if !g.mirrors.InUse() {
		return nil
	}
	g.values.Lock()
	defer g.values.Unlock()
	return g.mirrors.Sync()
}

// Mirrors is for the executor: the copies of the leaves on devices, by [Expr.Serial].
func (g *Graph) Mirrors() *mirror.Store { return g.mirrors }

// Value returns a leaf's newest value, which shares the memory of the tensor bound to its node where it can.
func (e *Expr) Value() (value ir.Tensor, shared bool, err error) {
	if value, shared, err = e.Bound(); err != nil {
		return value, false, err
	}
	if err := e.mirrors.Pull(e.serial, value.Data); err != nil {
		return ir.Tensor{}, false, fmt.Errorf("%v: %w", e, err)
	}
	return value, shared, nil
}

// Bound is [Expr.Value], but leaves a newer value on its device.
func (e *Expr) Bound() (value ir.Tensor, shared bool, err error) {
	n := e.Node()
	if n == nil || n.Value() == nil {
		return value, false, fmt.Errorf("%v has no value", e)
	}
	if value, shared, err = values.Read(n.Value()); err != nil {
		return ir.Tensor{}, false, fmt.Errorf("%v: %w", e, err)
	}
	if value.Shape.Size() == e.Type.Shape.Size() { // Gorgonia takes (4) for (4, 1)
		value.Shape = e.Type.Shape
	}
	return value, shared, nil
}
