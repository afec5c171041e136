package graph

import "github.com/eddy/eddy/ir"

// BuiltValue computes e on the host, from the values that the leaves hold and at the shapes that the graph was built with.
// It is meant for sizes and other small values. The result may share a leaf's memory.
func (e *Expr) BuiltValue() (ir.Tensor, error) { return e.evaluate(map[*Expr]ir.Tensor{}) }
