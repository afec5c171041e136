package onnx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/evaluate"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// lowered is an expression at the shapes that the inputs were built with.
type lowered struct {
	op.Call
	read    map[int][]float64         // the arguments that the op took sizes from
	example func() (ir.Tensor, error) // its value
}

func lower(g *graph.Graph, roots, inputs []*graph.Expr) (map[*graph.Expr]*lowered, error) {
	if i := slices.IndexFunc(inputs, func(e *graph.Expr) bool { return e.Op != nil }); i >= 0 {
		return nil, fmt.Errorf("%v is computed, so it cannot be an input", inputs[i])
	}
	all, known := map[*graph.Expr]*lowered{}, map[*graph.Expr]ir.Tensor{}
	describe := func(e *graph.Expr) evaluate.Step[*graph.Expr] {
		if e.Op == nil {
			return evaluate.Step[*graph.Expr]{Read: func() (ir.Tensor, error) { return leafValue(g, e) }}
		}
		return evaluate.Step[*graph.Expr]{Primitive: all[e].Primitive, Operands: all[e].Pick(e.Args), Type: all[e].Type, Name: e}
	}
	for _, e := range graph.Sorted(roots...) {
		l := &lowered{Call: op.Call{Type: e.Type}, read: map[int][]float64{}}
		l.example = func() (ir.Tensor, error) { return evaluate.Node(e, known, describe) }
		all[e] = l
		if e.Op == nil {
			continue
		}
		args := make([]op.Arg, len(e.Args))
		for i, arg := range e.Args {
			args[i] = op.Arg{Type: all[arg].Type, Read: func() ([]float64, error) {
				value, err := all[arg].example()
				if err == nil {
					l.read[i] = value.Values()
				}
				return l.read[i], err
			}}
		}
		var err error
		if l.Call, err = op.Lower(e.Op, args); err != nil {
			return nil, fmt.Errorf("%v: %w", e, errors.Unwrap(err))
		}
	}
	return all, nil
}

// leafValue is what a leaf holds, in evaluation mode.
func leafValue(g *graph.Graph, e *graph.Expr) (ir.Tensor, error) {
	if e.Role == graph.Input && e.Type.Equal(ir.Type{DType: ir.Int32}) && e.Node() == g.Training() {
		return ir.NewTensor(e.Type), nil
	}
	value, _, err := e.Value()
	if err == nil && !value.Equal(e.Type) {
		err = fmt.Errorf("%v holds %v, but was built as %v", e, value.Type, e.Type)
	}
	return value, err
}
