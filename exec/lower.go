package exec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// lower infers every shape again from the inputs, and turns each expression into a primitive.
func lower(q *query, inputs []input, deviceOf func(*graph.Expr) string) (*ir.Program, []guard, error) {
	program, lowered := new(ir.Program), make(map[*graph.Expr]*ir.Value, len(q.sorted))
	sizes, slot := newHost(inputs), 0
	var guards []guard
	read := func(v *ir.Value) ([]float64, error) {
		t, err := sizes.evaluate(v)
		if err != nil {
			return nil, err
		}
		if sizes.fed[v] && !slices.ContainsFunc(guards, func(g guard) bool { return g.value == v }) {
			guards = append(guards, guard{v, slices.Clone(t.Data)})
		}
		return t.Values(), nil
	}
	for _, e := range q.sorted {
		origin := ir.Origin{Node: e, Op: e.Op, Device: deviceOf(e)}
		if e.Op == nil {
			lowered[e] = program.Append(origin, ir.Input{Slot: slot}, inputs[slot].Type)
			slot++
			continue
		}
		args := make([]op.Arg, len(e.Args))
		for i, arg := range e.Args {
			v := lowered[arg]
			args[i] = op.Arg{Type: v.Type, Read: func() ([]float64, error) { return read(v) }}
		}
		call, err := op.Lower(e.Op, args)
		if err != nil {
			return nil, nil, fmt.Errorf("%v: %w", e, errors.Unwrap(err))
		}
		operands := make([]*ir.Value, len(call.Operands))
		for i, arg := range call.Operands {
			operands[i] = lowered[e.Args[arg]]
		}
		lowered[e] = program.Append(origin, call.Primitive, call.Type, operands...)
		if err := lowered[e].Check(); err != nil {
			return nil, nil, fmt.Errorf("%v: %w", e, err)
		}
	}
	for _, e := range q.outputs {
		program.Outputs = append(program.Outputs, lowered[e])
	}
	return program, guards, nil
}

// guard is a size that came from the inputs' values. A plan serves only while all of its sizes stay the same.
type guard struct {
	value *ir.Value
	data  []byte
}

func (g guard) holds(inputs []input) bool {
	t, err := newHost(inputs).evaluate(g.value)
	return err == nil && slices.Equal(t.Data, g.data)
}

// host evaluates sizes, one primitive at a time.
type host struct {
	inputs []input
	known  map[*ir.Value]ir.Tensor
	fed    map[*ir.Value]bool // it depends on an input's value
}

func newHost(inputs []input) host {
	return host{inputs, map[*ir.Value]ir.Tensor{}, map[*ir.Value]bool{}}
}

func (h host) evaluate(v *ir.Value) (t ir.Tensor, err error) {
	switch p := v.Primitive.(type) {
	case ir.Input:
		h.fed[v] = true
		return h.inputs[p.Slot].read()
	case ir.Literal:
		return ir.Tensor{Type: v.Type, Data: p.Data}, nil
	case ir.Update:
		return ir.NewTensor(v.Type), nil
	}
	if t, ok := h.known[v]; ok {
		return t, nil
	}
	operands := make([]ir.Tensor, len(v.Operands))
	for i, operand := range v.Operands {
		if operands[i], err = h.evaluate(operand); err != nil {
			return t, err
		}
		h.fed[v] = h.fed[v] || h.fed[operand]
	}
	if t, err = cpu.Evaluate(v.Primitive, v.Type, operands...); err != nil {
		return t, fmt.Errorf("%v: %w", v.Origin.Node, err)
	}
	h.known[v] = t
	return t, nil
}
