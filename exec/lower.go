package exec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/evaluate"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// lower infers every shape again from the inputs, and turns each expression into a primitive.
func lower(q *query, inputs []input, deviceOf func(*graph.Expr) string) (*ir.Program, []guard, error) {
	l := &lowering{inputs: inputs, known: map[*ir.Value]ir.Tensor{}, fed: map[*ir.Value]bool{}}
	lowered := make(map[*graph.Expr]*ir.Value, len(q.sorted))
	for _, e := range q.sorted {
		origin := ir.Origin{Node: e, Op: e.Op, Device: deviceOf(e)}
		if e.Op == nil {
			lowered[e] = l.addInput(origin)
			continue
		}
		args := make([]*ir.Value, len(e.Args))
		for i, arg := range e.Args {
			args[i] = lowered[arg]
		}
		var err error
		if lowered[e], err = l.addOp(origin, e.Op, args); err != nil {
			return nil, nil, fmt.Errorf("%v: %w", e, err)
		}
	}
	for _, e := range q.outputs {
		l.program.Outputs = append(l.program.Outputs, lowered[e])
	}
	return &l.program, l.guards, nil
}

// lowering is a program that is being built, and what its ops have read.
type lowering struct {
	program ir.Program
	inputs  []input
	slots   int // the inputs that have been added
	guards  []guard
	known   map[*ir.Value]ir.Tensor
	fed     map[*ir.Value]bool // it depends on an input's value
}

func (l *lowering) addInput(origin ir.Origin) *ir.Value {
	v := l.program.Append(origin, ir.Input{Slot: l.slots}, l.inputs[l.slots].Type)
	l.slots++
	l.fed[v] = true
	return v
}

func (l *lowering) addOp(origin ir.Origin, o op.Op, args []*ir.Value) (*ir.Value, error) {
	known := make([]op.Arg, len(args))
	for i, v := range args {
		known[i] = op.Arg{Type: v.Type, Read: func() ([]float64, error) { return l.read(v) }}
	}
	call, err := op.Lower(o, known)
	if err != nil {
		return nil, errors.Unwrap(err) // The node names the op.
	}
	v := l.program.Append(origin, call.Primitive, call.Type, call.Pick(args)...)
	if err := v.Check(); err != nil {
		return nil, err
	}
	if v.Changed() == nil && slices.ContainsFunc(v.Operands, func(operand *ir.Value) bool { return l.fed[operand] }) {
		l.fed[v] = true
	}
	return v, nil
}

// read evaluates an argument for an op, and guards the plan against any other value of it.
func (l *lowering) read(v *ir.Value) ([]float64, error) {
	t, err := evaluateOn(l.inputs, v, l.known)
	if err != nil {
		return nil, err
	}
	if l.fed[v] && !slices.ContainsFunc(l.guards, func(g guard) bool { return g.value == v }) {
		l.guards = append(l.guards, guard{v, slices.Clone(t.Data)})
	}
	return t.Values(), nil
}

func evaluateOn(inputs []input, v *ir.Value, known map[*ir.Value]ir.Tensor) (ir.Tensor, error) {
	return evaluate.Value(v, known, func(slot int) (ir.Tensor, error) { return inputs[slot].read() })
}

// guard is a value that an op read from the inputs, such as the size to interpolate to. A plan serves only while each of its guards has that value.
type guard struct {
	value *ir.Value
	data  []byte
}

func (g guard) holds(inputs []input) bool {
	t, err := evaluateOn(inputs, g.value, map[*ir.Value]ir.Tensor{})
	return err == nil && slices.Equal(t.Data, g.data)
}
