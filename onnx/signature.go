package onnx

import (
	"fmt"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/converter"
	"github.com/eddy/eddy/op"
)

// signature is the part of a graph that is exported.
type signature struct {
	inputs, outputs []*graph.Expr
	names           []string // of the outputs
	free            bool
	lowered         map[*graph.Expr]*lowered
}

// convert makes one attempt, which is void if it fixes an axis.
func (s signature) convert(c *converter.Converter) (inputs, outputs []converter.Port, err error) {
	done := map[*graph.Expr]*converter.Tensor{}
	for _, e := range s.inputs {
		done[e] = c.Input(e.Name, e.Type, s.free)
		inputs = append(inputs, converter.Port{Name: e.Name, Tensor: done[e]})
	}
	for i, e := range s.outputs {
		result, err := s.tensor(c, e, done)
		if err != nil {
			return nil, nil, err
		}
		outputs = append(outputs, converter.Port{Name: s.names[i], Tensor: result})
	}
	return inputs, outputs, nil
}

func (s signature) tensor(c *converter.Converter, e *graph.Expr, done map[*graph.Expr]*converter.Tensor) (_ *converter.Tensor, err error) {
	l := s.lowered[e]
	switch {
	case done[e] != nil:
		return done[e], nil
	case e.Op == nil, e.IsUpdate() && len(l.Operands) == 0:
		// An update that is switched off is a constant, whatever its arguments.
		value, err := l.example()
		if err != nil {
			return nil, fmt.Errorf("%w, and is not among the inputs", err)
		}
		done[e] = converter.Constant(e.Name, value)
		return done[e], nil
	}
	call := converter.Call{Op: e.Op, Primitive: l.Primitive, Result: l.Type, Args: make([]*converter.Tensor, len(e.Args)), Read: l.read}
	for i, arg := range e.Args {
		if e.Op == (op.If{}) && l.read[i] == nil && i != l.Operands[0] { // the branch that is not taken
			continue
		}
		if call.Args[i], err = s.tensor(c, arg, done); err != nil {
			return nil, err
		}
	}
	call.Operands = l.Pick(call.Args)
	if done[e], err = c.ConvertOrFold(call, l.example); err != nil {
		return nil, fmt.Errorf("%v: %w", e, err)
	}
	return done[e], nil
}
